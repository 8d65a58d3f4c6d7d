find_package(benchmark REQUIRED)

add_executable(vramledger_bench history_bench.cpp job_bench.cpp model_bench.cpp record_bench.cpp suite_bench.cpp)
target_link_libraries(vramledger_bench PRIVATE vramledger_predict_recording vramledger_report vramledger benchmark::benchmark_main)
target_compile_definitions(vramledger_bench PRIVATE
  VRAMLEDGER_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}" VRAMLEDGER_PROGRAM_FOLDER="${PROJECT_BINARY_DIR}/bin")
add_dependencies(vramledger_bench vramledger_cli)

if(VRAMLEDGER_HAS_CUDA)
  vramledger_add_cuda_program(loops loops.cu)
  add_library(idle_subscriber MODULE idle_subscriber.cpp)
  target_link_libraries(idle_subscriber PRIVATE vramledger_toolkit "${VRAMLEDGER_CUPTI_LIBRARY}")
  target_sources(vramledger_bench PRIVATE gpu_bench.cpp range_bench.cpp)
  target_link_libraries(vramledger_bench PRIVATE vramledger_toolkit)
  target_compile_definitions(vramledger_bench PRIVATE VRAMLEDGER_IDLE_SUBSCRIBER="$<TARGET_FILE:idle_subscriber>")
  add_dependencies(vramledger_bench loops idle_subscriber)
endif()

# It times one of the tests' programs.
if(TARGET native_pools)
  target_sources(vramledger_bench PRIVATE pool_bench.cpp)
  target_compile_definitions(vramledger_bench PRIVATE VRAMLEDGER_STAND_IN_FOLDER="${PROJECT_BINARY_DIR}/stand-in")
  add_dependencies(vramledger_bench native_pools)
endif()

find_library(VRAMLEDGER_NVTX_LIBRARY NAMES nvtx3interop nvToolsExt HINTS "${CUDAToolkit_LIBRARY_DIR}")
if(VRAMLEDGER_HAS_CUDA AND TARGET vramledger::fortran AND VRAMLEDGER_NVTX_LIBRARY)
  target_sources(vramledger_bench PRIVATE fortran_ranges.f90)
  target_link_libraries(vramledger_bench PRIVATE vramledger::fortran "${VRAMLEDGER_NVTX_LIBRARY}")
  target_compile_definitions(vramledger_bench PRIVATE VRAMLEDGER_HAS_FORTRAN)
endif()
