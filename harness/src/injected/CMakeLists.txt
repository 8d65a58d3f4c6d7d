add_library(vramledger_watch MODULE entry_points.cpp)
target_link_libraries(vramledger_watch PRIVATE vramledger_sources_cuda vramledger_sources_library vramledger_sources_nvtx)
target_link_options(vramledger_watch PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:-z,nodelete LINKER:--gc-sections)
if(NOT VRAMLEDGER_SANITIZE)
  # Its own C++ runtime, hidden: the program may carry an older one, as Python environments do.
  target_link_options(vramledger_watch PRIVATE -static-libstdc++)
endif()
