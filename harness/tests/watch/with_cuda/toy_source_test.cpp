// A new source is one file, and every sink sees its blocks.
#include "common/base/posix.hpp"
#include "common/contract/assertion_api.hpp"
#include "measure/summary/summary.hpp"
#include "support/sandbox.hpp"
#include "watch/core/scopes.hpp"
#include "watch/core/watcher.hpp"

extern "C" void toy_tensor_made(unsigned arena, std::uint64_t address, std::int64_t bytes,
                                const char* name, int line);
extern "C" void toy_tensor_dropped(unsigned arena, std::uint64_t address);

// From docs/architecture.md.
void on_tensor_made(std::uint64_t address, std::int64_t bytes, const char* name);
void on_tensor_dropped(std::uint64_t address);

namespace vramledger::test {
namespace {

measurement figures_of_this_process() {
  measurement figures;
  with_intake([&](intake& in) {
    const process_tables& tables = in.owner().tables();
    figures = summarize(tables.ledger, tables.ranges, 0);
  });
  return figures;
}

// As EXPECT_NO_GPU_LEAK does.
template <class Body>
scope_answer check_for_leaks(Body body) {
  scope_sink* scope = open_scope_sink(false);
  body();
  const assertion_api* (*get)() = nullptr;
  if (!bind_symbol(dlopen(VRAMLEDGER_ASSERTIONS_FILE, RTLD_NOW), assertion_api::symbol, get))
    return {VRAMLEDGER_UNAVAILABLE};
  return get()->read_scope(close_scope_sink(scope), true)->check(VRAMLEDGER_NO_LEAK, 0);
}

TEST(toy_source, is_seen_in_the_ledger_and_in_an_assertions_scope) {
  toy_tensor_made(1, 0x100, 1000, "weights", 3);

  const scope_answer tidy = check_for_leaks([] {
    toy_tensor_made(2, 0x100, 200, "scratch", 7);  // the same address, in another arena
    toy_tensor_dropped(2, 0x100);
  });
  EXPECT_EQ(tidy.status, VRAMLEDGER_OK) << tidy.message;

  const scope_answer leaking = check_for_leaks([] { toy_tensor_made(2, 0x200, 30, "loss", 12); });
  EXPECT_EQ(leaking.status, VRAMLEDGER_EXCEEDED);
  EXPECT_THAT(leaking.message,
              testing::AllOf(HasSubstr("pooled ends at 30 B"), HasSubstr("loss"),
                             HasSubstr("model.toy:12   (in forward)"), Not(HasSubstr("weights"))));

  const measurement whole = figures_of_this_process();
  EXPECT_EQ(whole[gauge::pooled][number::peak], 1200);
  std::map<std::string, figure> left;
  for (const block_group& group : whole.blocks) left[group.name] = group.bytes[number::left];
  EXPECT_EQ(left, (std::map<std::string, figure>{{"weights", 1000}, {"scratch", 0}, {"loss", 30}}));
}

TEST(toy_source, of_the_manual_has_its_leak_found) {
  const scope_answer leaking = check_for_leaks([] {
    on_tensor_made(0x300, 20, "dropped");
    on_tensor_dropped(0x300);
    on_tensor_made(0x400, 50, "kept");
  });
  on_tensor_dropped(0x400);
  EXPECT_EQ(leaking.status, VRAMLEDGER_EXCEEDED);
  EXPECT_THAT(leaking.message, testing::AllOf(HasSubstr("pooled ends at 50 B"), HasSubstr("kept"),
                                              Not(HasSubstr("dropped"))));
}

}  // namespace
}  // namespace vramledger::test
