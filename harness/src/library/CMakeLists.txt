add_library(vramledger SHARED counting.cpp devices.cpp logger.cpp memory_log.cpp modules.cpp own_usage.cpp ranges.cpp scope.cpp watcher_link.cpp)
add_library(vramledger::vramledger ALIAS vramledger)
set_target_properties(vramledger PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 1)
target_include_directories(vramledger PUBLIC
  "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/harness/include>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
vramledger_make_include_root(library_root library)
target_include_directories(vramledger PRIVATE "${library_root}")
target_link_libraries(vramledger PRIVATE
  "$<BUILD_INTERFACE:vramledger_common_contract;vramledger_script_devices;vramledger_toolkit>")
target_link_options(vramledger PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:-z,nodelete LINKER:--gc-sections)
if(VRAMLEDGER_MARKERS STREQUAL "roctx")
  target_compile_definitions(vramledger PRIVATE VRAMLEDGER_ROCTX)
  target_include_directories(vramledger SYSTEM PRIVATE "${VRAMLEDGER_ROCTX_INCLUDE_DIR}")
  target_link_libraries(vramledger PRIVATE "${VRAMLEDGER_ROCTX_LIBRARY}")
endif()
if(TARGET vramledger_watch)
  add_dependencies(vramledger vramledger_assert vramledger_watch)
endif()

# Headers only. The user's project finds and links its own GoogleTest or Google Benchmark.
foreach(framework IN ITEMS gtest benchmark)
  add_library(vramledger_${framework} INTERFACE)
  add_library(vramledger::${framework} ALIAS vramledger_${framework})
  set_target_properties(vramledger_${framework} PROPERTIES EXPORT_NAME ${framework})
  target_link_libraries(vramledger_${framework} INTERFACE vramledger)
  target_compile_features(vramledger_${framework} INTERFACE cxx_std_17)
endforeach()
