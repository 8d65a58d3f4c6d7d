# With 3.25 here, Debian 12's CMake fails to find CUDA 13.
cmake_minimum_required(VERSION 3.24)
project(grid LANGUAGES CXX)
enable_testing()

# An installed vramledger, or with -DVRAMLEDGER_GIT_URL=... one that is built along.
if(VRAMLEDGER_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(vramledger GIT_REPOSITORY "${VRAMLEDGER_GIT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(vramledger)
else()
  find_package(vramledger REQUIRED)
endif()
find_package(CUDAToolkit REQUIRED)
find_package(GTest REQUIRED)
find_package(benchmark REQUIRED)

add_executable(grid_test grid_test.cpp)
target_link_libraries(grid_test PRIVATE vramledger::gtest GTest::gtest CUDA::cudart)
add_executable(grid_bench grid_bench.cpp)
target_link_libraries(grid_bench PRIVATE vramledger::benchmark benchmark::benchmark_main CUDA::cudart)
set_target_properties(grid_test grid_bench PROPERTIES CXX_STANDARD 17)

include(GoogleTest)
gtest_discover_tests(grid_test DISCOVERY_MODE PRE_TEST)
vramledger_add_cases(cases)
