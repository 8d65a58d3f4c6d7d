add_library(vramledger_assert MODULE closed_scope.cpp test_checks.cpp scope_checks.cpp)
vramledger_make_include_root(assertions_root library/assertions)
target_include_directories(vramledger_assert PRIVATE "${assertions_root}")
target_link_libraries(vramledger_assert PRIVATE vramledger_common_contract vramledger_report vramledger_measure_summary)
target_link_options(vramledger_assert PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map" LINKER:-z,nodelete LINKER:--gc-sections)
