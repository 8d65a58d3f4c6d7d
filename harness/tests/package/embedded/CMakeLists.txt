# A strict C project that takes vramledger in by add_subdirectory, with no toolkit, and has its
# markers go to a stand-in for roctx.
cmake_minimum_required(VERSION 3.25)
project(embedded LANGUAGES C)
enable_testing()

add_library(roctx64 SHARED roctx.c)
set(VRAMLEDGER_ROCTX_LIBRARY roctx64 CACHE STRING "")
set(VRAMLEDGER_ROCTX_INCLUDE_DIR "${CMAKE_CURRENT_SOURCE_DIR}" CACHE PATH "")
set(VRAMLEDGER_MARKERS roctx CACHE STRING "")
set(VRAMLEDGER_CUDA OFF CACHE BOOL "")
add_subdirectory("${VRAMLEDGER_FOLDER}" _deps/vramledger-build)

add_executable(marked marked.c)
target_compile_options(marked PRIVATE -std=c99 -Wall -Wextra -Wpedantic -Wconversion -Werror)
target_link_libraries(marked PRIVATE vramledger::vramledger)
vramledger_add_cases(cases PREFIX memory.)
vramledger_add_test(NAME memory.marked COMMAND marked)
