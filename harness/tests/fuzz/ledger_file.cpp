// A watched process may scribble on its ledger file. The input says where and what, over a real
// one.

#include "gate/judge.hpp"
#include "ledger/catalog/range_tree.hpp"
#include "ledger/file/reader.hpp"
#include "ledger/ledger.hpp"
#include "measure/collect.hpp"
#include "report/result_json.hpp"

using namespace vramledger;

namespace {

void fill(process_tables& tables, bool marks_steps) {
  tables.head.facts.started_driver = tables.head.facts.ended = 1;
  tables.head.facts.cards[0].name.set("card");
  table_storage storage;
  range_tree ranges(tables.ranges, storage);
  tables.stacks.modules.append(storage, {});
  tables.stacks.frames.append(storage, {.function = tables.stacks.texts.add(storage, "solve")});
  tables.stacks.stacks.append(storage, {});
  const stack_id stack = tables.stacks.stacks.append(storage, {0, 1});
  ledger sink(tables.ledger, tables.ranges, storage,
              {.policy = between_readings::follow_blocks,
               .counts_launches = true,
               .follows_turns = true,
               .explains = true});
  sink.take(events::bare_context{0, mib});
  sink.take(events::count{"state", 100});
  for (std::uint64_t step = 1; step <= 12; ++step) {
    const range_id range = ranges.enter(root_range, step % 2 == 0 ? "step/a" : "step/b").range;
    if (marks_steps) sink.take(events::step::begins);
    sink.take(events::launch{"solve"});
    sink.take(events::acquire{.key = {step * 512},
                              .bytes = 100,
                              .backed = backing::packed,
                              .origin = {.position = {range}, .stack = stack, .module = step % 3}});
    if (marks_steps) sink.take(events::step::ends);
  }
}

}  // namespace

extern "C" int fuzz_ledger_file(const std::uint8_t* bytes, std::size_t size) {
  const mapped<process_tables> tables = map_object<process_tables>();
  fill(*tables, size % 2 == 0);
  ledger_state& state = tables->ledger;
  const std::array<void*, 16> parts{
      &tables->head,       &tables->ranges,        &tables->ranges.names,
      &tables->stacks,     &tables->stacks.frames, &tables->stacks.modules,
      &state.clock,        &state.terms,           &state.devices,
      &state.texts,        &state.accounts,        &state.accounts[gauge_count + 2],
      &state.timelines,    &state.sliced,          &state.sliced.sites,
      &state.sliced.groups};
  for (; size >= 4; bytes += 4, size -= 4) {
    static_cast<std::uint8_t*>(parts[bytes[0] % parts.size()])[bytes[1] + 256 * (bytes[2] % 32)] =
        bytes[3];
  }
  if (!is_valid(*tables)) return 0;
  std::vector<case_result> results;
  frame_reader frames;
  for (const measured_run& run : collect_results(
           {.name = "it", .watched = program{.command = {"it"}}}, {.processes = {tables.get()}},
           [](const measured_run&) { return std::nullopt; }, frames))
    results.push_back({run, judge(run, {}, policy_for(run))});
  results_to_json(results);
  return 0;
}
