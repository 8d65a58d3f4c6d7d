# All of this is scoped to our own directory, so none of it reaches a project that includes us.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_UNITY_BUILD ${VRAMLEDGER_UNITY})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
endif()

# The program finds the watcher by a relative path, so the build tree is laid out as an install is.
cmake_path(RELATIVE_PATH CMAKE_INSTALL_FULL_LIBDIR BASE_DIRECTORY "${CMAKE_INSTALL_FULL_BINDIR}"
           OUTPUT_VARIABLE VRAMLEDGER_BIN_TO_LIB)
cmake_path(SET VRAMLEDGER_LIBRARY_DIR NORMALIZE "${PROJECT_BINARY_DIR}/bin/${VRAMLEDGER_BIN_TO_LIB}")
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "$<1:${PROJECT_BINARY_DIR}/bin>")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "$<1:${VRAMLEDGER_LIBRARY_DIR}>")

add_compile_options(
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow;-Wno-missing-field-initializers>"
  "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Release>>:-ffunction-sections>"
  # GCC 12 and 13 see these inside the standard library's strings, optionals and vectors.
  "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict;-Wno-maybe-uninitialized>"
  "$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<BOOL:${VRAMLEDGER_WERROR}>>:-Werror>")
set(ignorelist "${CMAKE_CURRENT_LIST_DIR}/sanitizer-ignorelist.txt")
if(VRAMLEDGER_SANITIZE)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${VRAMLEDGER_SANITIZE};-fno-sanitize-recover=all>"
                      "$<$<COMPILE_LANG_AND_ID:CXX,Clang>:-fsanitize-ignorelist=${ignorelist}>")
  add_link_options("$<$<LINK_LANGUAGE:CXX>:-fsanitize=${VRAMLEDGER_SANITIZE}>")
endif()

# Until release 15, Clang compiles this check into each function and then leaves it switched off.
if(VRAMLEDGER_SANITIZE MATCHES address AND CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 15)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fsanitize-address-use-after-return=never>")
endif()

if(VRAMLEDGER_FUZZ_SECONDS)
  add_link_options(-fsanitize=fuzzer-no-link)
  # For harness/src alone: a branch in a test leads a fuzzer nowhere.
  set(VRAMLEDGER_FUZZ_OPTIONS -fsanitize=fuzzer-no-link "-fsanitize-coverage-ignorelist=${ignorelist}")
  # To trace each comparison slows every test of the build, and pays only in a long run of the fuzzers.
  if(VRAMLEDGER_FUZZ_SECONDS LESS 60)
    list(APPEND VRAMLEDGER_FUZZ_OPTIONS -fno-sanitize-coverage=trace-cmp,stack-depth,indirect-calls)
  endif()
endif()

# For code that declares another project's functions with look-alike types, as Clang's check forbids.
function(vramledger_allow_look_alike_types)
  foreach(target IN LISTS ARGN)
    target_compile_options(${target} PRIVATE "$<$<CXX_COMPILER_ID:Clang>:-fno-sanitize=function>")
  endforeach()
endfunction()

# Makes `name`.hpp in the build tree, with an array `name` of each file's stem and text.
function(vramledger_embed name)
  set(entries "")
  foreach(file IN LISTS ARGN)
    cmake_path(GET file STEM stem)
    file(READ "${file}" text)
    string(APPEND entries "    std::pair<std::string_view, std::string_view>{\"${stem}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/${name}.hpp" @ONLY CONTENT
       "#pragma once\n#include <array>\n#include <string_view>\ninline constexpr std::array @name@{\n@entries@};\n")
endfunction()
