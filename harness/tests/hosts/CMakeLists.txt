# Programs for watch/hosts_test.cpp. ci/arm builds them for aarch64 too.
foreach(level IN ITEMS 0 2)
  add_executable(remembered_stacks_O${level} remembered_stacks.cpp)
  target_compile_options(remembered_stacks_O${level} PRIVATE -O${level})
  target_link_libraries(remembered_stacks_O${level} PRIVATE vramledger_watch_core)
  target_link_options(remembered_stacks_O${level} PRIVATE "$<$<CXX_COMPILER_ID:GNU>:-fno-lto>")
endforeach()
