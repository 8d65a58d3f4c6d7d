add_library(vramledger_names MODULE function_search.cpp)
target_link_libraries(vramledger_names PRIVATE vramledger_common_contract vramledger_ledger_frames)
target_link_options(vramledger_names PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:-z,nodelete LINKER:--gc-sections)
