# A layer is a folder of harness/src that is built as one target. It can include only the headers of
# the layers that it links, so a wrong include does not compile. For that, harness/src is on no include
# path: each layer has an include root of its own in the build tree, with a link to each of its headers.

# vramledger_add_layer(FOLDER [TARGET name] [WITH folder...] [WITHOUT stem...] [USES layer...] [HIDES layer...])
# A layer has the files that lie directly in FOLDER, and in the folders named by WITH.
# Its users can include the layers that it USES, but not those that it HIDES.
function(vramledger_add_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "TARGET" "WITH;WITHOUT;USES;HIDES")
  vramledger_layer_targets(target ${folder})
  if(arg_TARGET)
    set(target vramledger_${arg_TARGET})
  endif()
  vramledger_layer_targets(used ${arg_USES})
  vramledger_layer_targets(hidden ${arg_HIDES})
  vramledger_make_include_root(root ${folder} ${arg_WITH})
  set(patterns ${folder} ${arg_WITH})
  list(TRANSFORM patterns APPEND /*.cpp)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" ${patterns})
  list(TRANSFORM arg_WITHOUT REPLACE "(.+)" "${folder}/\\1.cpp")
  list(REMOVE_ITEM sources ${arg_WITHOUT})
  if(sources)
    add_library(${target} STATIC ${sources})
    target_include_directories(${target} PUBLIC "${root}")
    target_link_libraries(${target} PUBLIC ${used} PRIVATE ${hidden})
  else()
    add_library(${target} INTERFACE)
    target_include_directories(${target} INTERFACE "${root}")
    target_link_libraries(${target} INTERFACE ${used})
  endif()
endfunction()

# The target of the layer common/data is vramledger_common_data.
function(vramledger_layer_targets result)
  list(TRANSFORM ARGN REPLACE / _ OUTPUT_VARIABLE targets)
  list(TRANSFORM targets PREPEND vramledger_)
  set(${result} ${targets} PARENT_SCOPE)
endfunction()

# Moves the files of several layers into one unit, which parses the headers and instantiates the
# templates that they share once. Each layer stays, as an empty library that links that unit.
function(vramledger_join_layers name)
  set(joined vramledger_joined_${name})
  add_library(${joined} STATIC)
  file(CONFIGURE OUTPUT empty.c CONTENT "")
  vramledger_layer_targets(layers ${ARGN})
  foreach(layer IN LISTS layers)
    if(TARGET ${layer})
      foreach(property IN ITEMS SOURCES COMPILE_DEFINITIONS COMPILE_OPTIONS LINK_LIBRARIES)
        get_property(values TARGET ${layer} PROPERTY ${property})
        set_property(TARGET ${joined} APPEND PROPERTY ${property} ${values})
      endforeach()
      set_property(TARGET ${layer} PROPERTY SOURCES empty.c)
      target_link_libraries(${joined} PRIVATE ${layer})
      target_link_libraries(${layer} PRIVATE ${joined})
    endif()
  endforeach()
endfunction()

# Sets `result` to a folder that has the headers of the given folders. A link to a whole folder would
# also give those of the layers below it.
function(vramledger_make_include_root result first_folder)
  string(REPLACE / _ name "${first_folder}")
  set(root "${PROJECT_BINARY_DIR}/harness/layers/${name}")
  set(source "${PROJECT_SOURCE_DIR}/harness/src")
  foreach(folder IN ITEMS ${first_folder} ${ARGN})
    file(MAKE_DIRECTORY "${root}/${folder}")
    file(GLOB headers CONFIGURE_DEPENDS RELATIVE "${source}" "${source}/${folder}/*.hpp")
    foreach(header IN LISTS headers)
      file(CREATE_LINK "${source}/${header}" "${root}/${header}" SYMBOLIC)
    endforeach()
  endforeach()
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
