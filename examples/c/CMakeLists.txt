# With 3.25 here, Debian 12's CMake fails to find CUDA 13.
cmake_minimum_required(VERSION 3.24)
project(caching_allocator LANGUAGES C)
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

add_executable(caching_allocator caching_allocator.c)
target_compile_options(caching_allocator PRIVATE -g)
target_link_libraries(caching_allocator PRIVATE vramledger::vramledger CUDA::cudart)

vramledger_add_test(NAME caching_allocator MEMORY_MIB 1024 COMMAND caching_allocator)
