add_library(vramledger_watch MODULE
  call_rules.cpp call_sites.cpp cards.cpp cuda_calls.cpp cuda_tools.cpp entry_points.cpp nvtx_hooks.cpp
  range_stacks.cpp record_file.cpp tracker.cpp)
# The ledger is compiled in, not linked, so that the hot path is inlined across the two.
list(TRANSFORM ledger_files REPLACE "(.+)" "../../ledger/\\1.cpp")
target_sources(vramledger_watch PRIVATE ${ledger_files})
target_link_libraries(vramledger_watch PRIVATE vramledger_nvml vramledger_symbols)

target_compile_options(vramledger_watch PRIVATE -fno-plt )

cmake_path(GET VRAMLEDGER_CUPTI_LIBRARY PARENT_PATH cupti_folder)
target_compile_definitions(vramledger_watch PRIVATE NVTX_NO_IMPL
  VRAMLEDGER_CUPTI_NAME="libcupti.so.${CUDAToolkit_VERSION_MAJOR}" VRAMLEDGER_CUPTI_FOLDER="${cupti_folder}")

target_link_options(vramledger_watch PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:-z,nodelete LINKER:--gc-sections)
if(NOT VRAMLEDGER_SANITIZE)
  # Its own C++ runtime, hidden: the program may carry an older one, as Python environments do.
  target_link_options(vramledger_watch PRIVATE -static-libstdc++)
endif()
