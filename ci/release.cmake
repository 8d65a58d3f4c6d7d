# The release's configuration, for `cmake -C`. ci/setup-tools release installs the tools.

cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH source)
set(tools "${source}/build-tools/release")
set(CMAKE_C_COMPILER "${tools}/bin/x86_64-conda-linux-gnu-gcc" CACHE FILEPATH "")
set(CMAKE_CXX_COMPILER "${tools}/bin/x86_64-conda-linux-gnu-g++" CACHE FILEPATH "")
set(CMAKE_CXX_FLAGS "-ffile-prefix-map=${source}/=" CACHE STRING "")
set(CMAKE_PREFIX_PATH "${tools}" CACHE PATH "" FORCE)  # over scikit-build-core's
set(CUDAToolkit_ROOT "${tools}" CACHE PATH "")
# Nothing may come from the distribution.
set(CMAKE_FIND_USE_CMAKE_SYSTEM_PATH OFF CACHE BOOL "")
set(CUDAToolkit_rt_LIBRARY rt CACHE STRING "")  # it is in the sysroot, where CMake then does not look
# A function that glibc 2.28 lacks must fail here, and not when a user loads the library. With the
# newer tags, our search path serves only our own needs, and comes after LD_LIBRARY_PATH.
foreach(kind IN ITEMS EXE SHARED MODULE)
  set(CMAKE_${kind}_LINKER_FLAGS -Wl,-z,defs,--enable-new-dtags CACHE STRING "" FORCE)
endforeach()
set(VRAMLEDGER_BUILD_TESTS OFF CACHE BOOL "")
