// The linker's --wrap sends the program's calls of dl_iterate_phdr here.
#include "symbols/module_listing.hpp"

#include <link.h>

#include <cstddef>

using module_visitor = int (*)(dl_phdr_info*, std::size_t, void*);

extern "C" int __real_dl_iterate_phdr(module_visitor visit, void* data);

extern "C" int __wrap_dl_iterate_phdr(module_visitor visit, void* data) {
  if (!vramledger::lists_only_the_program) return __real_dl_iterate_phdr(visit, data);
  struct request {
    module_visitor visit;
    void* data;
  } asked{visit, data};
  const auto visit_and_stop = [](dl_phdr_info* program, std::size_t size, void* context) {
    const auto* each = static_cast<request*>(context);
    each->visit(program, size, each->data);
    return 1;
  };
  __real_dl_iterate_phdr(visit_and_stop, &asked);
  return 0;
}
