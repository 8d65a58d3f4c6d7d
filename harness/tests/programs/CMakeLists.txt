function(add_test_program name)
  add_executable(${name} ${name}.cpp)
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
  target_compile_options(${name} PRIVATE -g1)
  target_link_libraries(${name} PRIVATE vramledger_toolkit ${ARGN})
endfunction()

add_test_program(replay stand_in)
add_test_program(solver stand_in)
add_test_program(nvtx_forms)

# As users build. Its source is sought in src/ of a folder that the test owns, and so can be changed.
function(add_hydro name build_folder)
  add_executable(${name} hydro.cpp)
  set_target_properties(${name} PROPERTIES UNITY_BUILD OFF)
  target_compile_options(${name} PRIVATE -O2 -g "-fdebug-prefix-map=${CMAKE_CURRENT_SOURCE_DIR}=src"
    "-fdebug-prefix-map=${CMAKE_BINARY_DIR}=${build_folder}" "-fdebug-prefix-map=${CMAKE_CURRENT_BINARY_DIR}=${build_folder}")
  target_link_libraries(${name} PRIVATE stand_in gomp_stand_in)
endfunction()
add_hydro(hydro /proc/self/cwd)
add_hydro(hydro_moved /proc/self/cwd)
add_hydro(hydro_from_project /proc/self/cwd/project)
target_compile_definitions(hydro_moved PRIVATE HYDRO_MOVED)

add_test_program(instrumented vramledger CUDA::cudart)
add_test_program(logs_memory vramledger CUDA::cudart)
add_test_program(assertions vramledger::gtest GTest::gtest CUDA::cudart)
add_test_program(counters vramledger::benchmark benchmark::benchmark CUDA::cudart)
if(TARGET CUDA::cublas)
  add_test_program(first_use vramledger::gtest GTest::gtest CUDA::cublas)
endif()
if(TARGET vramledger::fortran)
  add_executable(fortran_names fortran_names.f90)
  target_link_libraries(fortran_names PRIVATE vramledger::fortran)
endif()

# The payload extension came with CUDA 13.
if(EXISTS "${VRAMLEDGER_NVTX_INCLUDE_DIR}/nvtx3/nvToolsExtPayload.h")
  add_test_program(nvtx_payloads)
endif()

# It links the library's file and not its target, which would bring today's headers.
add_test_program(released "$<TARGET_LINKER_FILE:vramledger>" CUDA::cudart)
target_include_directories(released PRIVATE ../fixtures/version-1/include)
target_link_options(released PRIVATE "LINKER:-rpath,$<TARGET_FILE_DIR:vramledger>")
add_dependencies(released vramledger)
