add_library(vramledger_watch MODULE entry_points.cpp)
target_link_libraries(vramledger_watch PRIVATE vramledger_sources_cuda vramledger_sources_library vramledger_sources_nvtx)
target_link_options(vramledger_watch PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:-z,nodelete LINKER:--gc-sections)
if(NOT VRAMLEDGER_SANITIZE)
  # Its own C++ runtime, hidden: the program may carry an older one, as Python environments do.
  target_link_options(vramledger_watch PRIVATE -static-libstdc++)
endif()

# A call passes through all these layers, and takes half the time if it is inlined across them. So the
# hottest handlers are marked `flatten`, and the rare paths below them `noinline`. Fat objects also
# work with a linker that knows nothing of this.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  foreach(layer IN ITEMS catalog ledger watcher sources_cuda sources_library sources_nvtx watch)
    target_compile_options(vramledger_${layer} PRIVATE "$<$<CONFIG:Release>:-flto=auto;-ffat-lto-objects;-fno-plt>")
  endforeach()
  target_link_options(vramledger_watch PRIVATE "$<$<CONFIG:Release>:-flto=auto>")
endif()
