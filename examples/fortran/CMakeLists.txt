cmake_minimum_required(VERSION 3.25)
project(ocean LANGUAGES Fortran)
enable_testing()

# An installed vramledger, or with -DVRAMLEDGER_GIT_URL=... one that is built along.
if(VRAMLEDGER_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(vramledger GIT_REPOSITORY "${VRAMLEDGER_GIT_URL}" GIT_TAG main)
  FetchContent_MakeAvailable(vramledger)
else()
  find_package(vramledger REQUIRED)
endif()
find_package(OpenACC REQUIRED)

add_executable(ocean ocean.f90)
target_compile_options(ocean PRIVATE -g)
target_link_libraries(ocean PRIVATE vramledger::fortran OpenACC::OpenACC_Fortran)
target_link_options(ocean PRIVATE ${OpenACC_Fortran_OPTIONS})

add_test(NAME ocean COMMAND ocean)
