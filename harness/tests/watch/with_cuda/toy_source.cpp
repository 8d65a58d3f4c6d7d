// A whole source: it follows an imaginary framework, which has a pool for each of its arenas and
// knows its own source lines. Its target links the watcher alone, and so can include no sink.
#include <array>

#include "watch/core/intake.hpp"

using namespace vramledger;

extern "C" void toy_tensor_made(unsigned arena, std::uint64_t address, std::int64_t bytes,
                                const char* name, int line) {
  const std::array frames{named_frame{"forward", "model.toy", line}};
  with_intake([&](intake& in) {
    in.emit(events::acquire{.key = {address, id_space::pooled, arena},
                            .bytes = bytes,
                            .measure = gauge::pooled,
                            .origin = {.name = name, .frames = frames}});
  });
}

extern "C" void toy_tensor_dropped(unsigned arena, std::uint64_t address) {
  with_intake([&](intake& in) { in.emit(events::release{{address, id_space::pooled, arena}}); });
}
