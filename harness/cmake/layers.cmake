# Each folder of harness/src is one target, which can include only the folders that it links.
# There is no common include root. A folder is reached through a root of its own in the build tree,
# which holds one symbolic link.

# vramledger_add_layer(FOLDER [TARGET name] [FILES stem...] [USES layer...] [HIDES layer...])
# A layer's users can include what it USES, but not what it HIDES. With no FILES it has only headers.
function(vramledger_add_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TARGET" "FILES;USES;HIDES")
  string(REPLACE / _ name "${folder}")
  if(arg_TARGET)
    set(name ${arg_TARGET})
  endif()
  list(TRANSFORM arg_USES PREPEND vramledger_)
  list(TRANSFORM arg_HIDES PREPEND vramledger_)
  vramledger_make_include_root(root ${folder})
  if(arg_FILES)
    list(TRANSFORM arg_FILES REPLACE "(.+)" "${folder}/\\1.cpp")
    add_library(vramledger_${name} STATIC ${arg_FILES})
    target_include_directories(vramledger_${name} PUBLIC "${root}")
    target_link_libraries(vramledger_${name} PUBLIC ${arg_USES} PRIVATE ${arg_HIDES})
  else()
    add_library(vramledger_${name} INTERFACE)
    target_include_directories(vramledger_${name} INTERFACE "${root}")
    target_link_libraries(vramledger_${name} INTERFACE ${arg_USES})
  endif()
endfunction()

# Sets `result` to a folder in which "FOLDER/file.hpp" is found, and nothing else.
function(vramledger_make_include_root result folder)
  string(REPLACE / _ name "${folder}")
  set(root "${PROJECT_BINARY_DIR}/harness/roots/${name}")
  cmake_path(GET folder PARENT_PATH above)
  file(MAKE_DIRECTORY "${root}/${above}")
  file(CREATE_LINK "${PROJECT_SOURCE_DIR}/harness/src/${folder}" "${root}/${folder}" SYMBOLIC)
  set(${result} "${root}" PARENT_SCOPE)
endfunction()

# Makes shared_layout.hpp, with a number that changes with any header of the given folders.
function(vramledger_sign_headers)
  list(TRANSFORM ARGN REPLACE "(.+)" "${PROJECT_SOURCE_DIR}/harness/src/\\1/*.hpp" OUTPUT_VARIABLE patterns)
  file(GLOB headers CONFIGURE_DEPENDS ${patterns})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
  set(hash "")
  foreach(header IN LISTS headers)
    file(SHA256 "${header}" of_header)
    string(SHA256 hash "${hash}${of_header}")
  endforeach()
  string(SUBSTRING "${hash}" 0 16 signature)
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/shared_layout.hpp" @ONLY CONTENT
       "#pragma once\n#include <cstdint>\ninline constexpr std::uint64_t shared_layout_signature = 0x@signature@U;\n")
endfunction()
