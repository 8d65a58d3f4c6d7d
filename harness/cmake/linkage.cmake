# What is installed needs neither libstdc++.so nor libfmt.so. A user's process may have loaded an older
# libstdc++, as conda environments do, and the loader would give us that one. Each library's
# exports.map hides its copy. libgcc_s stays shared, since a process must have only one unwinder.

# The sanitizers replace parts of the shared libstdc++.
if(VRAMLEDGER_SANITIZE)
  return()
endif()

# Distributions have no libfmt.a, and fmt's header-only mode would compile this into every unit.
add_library(vramledger_fmt OBJECT "${CMAKE_CURRENT_LIST_DIR}/fmt_library.cpp")
target_link_libraries(vramledger_fmt PRIVATE fmt::fmt)

foreach(target IN ITEMS vramledger_cli vramledger vramledger_assert)
  if(TARGET ${target})
    target_link_libraries(${target} PRIVATE "$<BUILD_INTERFACE:vramledger_fmt>")
  endif()
endforeach()
foreach(target IN ITEMS vramledger_cli vramledger vramledger_assert vramledger_names vramledger_watch)
  if(TARGET ${target})
    target_link_options(${target} PRIVATE -static-libstdc++ LINKER:--as-needed)
  endif()
endforeach()
