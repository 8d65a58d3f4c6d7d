# The examples as one project, so that a fetched vramledger is built once.
cmake_minimum_required(VERSION 3.25)
project(together LANGUAGES C CXX Fortran)
enable_testing()
foreach(example IN LISTS EXAMPLES)
  add_subdirectory(../${example} ${example})
endforeach()
