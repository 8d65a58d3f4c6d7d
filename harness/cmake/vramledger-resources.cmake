# With VRAMLEDGER_SHARE_GPUS off, our tests ask CTest for GPUs from the project's resource file.
# CTest does not run a test that asks for a resource that the file lacks. If the file is generated,
# CTest runs nothing at all unless each test that asks waits for it. So we look at the project's
# own tests, to learn whether the file has GPUs and which fixture generates it.

# Generator expressions for whether our tests ask, and for the fixture that they then wait for.
function(_vramledger_resource_choice asks fixture)
  set(${asks} "$<BOOL:$<TARGET_PROPERTY:vramledger-update,VRAMLEDGER_ASKS_CTEST>>" PARENT_SCOPE)
  set(${fixture} "$<TARGET_PROPERTY:vramledger-update,VRAMLEDGER_FIXTURE>" PARENT_SCOPE)
endfunction()

# Adds to `groups` and `fixtures` of the caller. Before 3.28 CMake shows only this folder's tests,
# and generates no resource files.
function(_vramledger_gather_resources folder)
  set(where "")
  if(CMAKE_VERSION VERSION_GREATER_EQUAL 3.28)
    set(where DIRECTORY "${folder}")
    get_property(below DIRECTORY "${folder}" PROPERTY SUBDIRECTORIES)
    foreach(each IN LISTS below)
      _vramledger_gather_resources("${each}")
    endforeach()
  endif()
  get_property(tests DIRECTORY "${folder}" PROPERTY TESTS)
  foreach(test IN LISTS tests)
    get_property(asked TEST "${test}" ${where} PROPERTY RESOURCE_GROUPS)
    get_property(generates TEST "${test}" ${where} PROPERTY GENERATED_RESOURCE_SPEC_FILE)
    get_property(fixture TEST "${test}" ${where} PROPERTY FIXTURES_SETUP)
    if(NOT asked MATCHES "VRAMLEDGER_ASKS_CTEST")
      list(APPEND groups ${asked})
    endif()
    if(generates)
      list(APPEND fixtures ${fixture})
    endif()
  endforeach()
  set(groups "${groups}" PARENT_SCOPE)
  set(fixtures "${fixtures}" PARENT_SCOPE)
endfunction()

function(_vramledger_choose_resources)
  set(groups "")
  set(fixtures "")
  _vramledger_gather_resources("${CMAKE_SOURCE_DIR}")
  if(groups MATCHES "(^|[,;])gpus:" OR "${groups}${fixtures}" STREQUAL "")
    set_target_properties(vramledger-update PROPERTIES VRAMLEDGER_ASKS_CTEST ON VRAMLEDGER_FIXTURE "${fixtures}")
  endif()
endfunction()
