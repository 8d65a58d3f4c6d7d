// A watched process may scribble on its record. The input says where and what, over a real one.

#include "gate/judge.hpp"
#include "ledger/catalog/range_tree.hpp"
#include "ledger/file/record_reader.hpp"
#include "ledger/ledger.hpp"
#include "measure/collect.hpp"
#include "report/result_json.hpp"

using namespace vramledger;

namespace {

void fill(process_record& record, bool marks_steps) {
  record.head.facts.started_driver = record.head.facts.ended = 1;
  record.head.facts.cards[0].name.set("card");
  table_storage storage;
  range_tree ranges(record.ranges, storage);
  record.stacks.modules.append(storage, {});
  record.stacks.frames.append(storage, {.function = record.stacks.texts.add(storage, "solve")});
  record.stacks.stacks.append(storage, {});
  const stack_id stack = record.stacks.stacks.append(storage, {0, 1});
  ledger books(
      record.ledger, record.ranges, storage,
      {.policy = between_readings::follow_blocks, .counts_launches = true, .follows_turns = true});
  books.take(events::bare_context{0, mib});
  books.take(events::count{"state", 100});
  for (std::uint64_t step = 1; step <= 12; ++step) {
    const range_id range = ranges.enter(root_range, step % 2 == 0 ? "step/a" : "step/b").range;
    if (marks_steps) books.take(events::step::begins);
    books.take(events::launch{"solve"});
    books.take(events::acquire{.key = {step * 512},
                               .bytes = 100,
                               .backed = backing::packed,
                               .origin = {.position = {range}, .stack = stack}});
    if (marks_steps) books.take(events::step::ends);
  }
}

}  // namespace

extern "C" int fuzz_record(const std::uint8_t* bytes, std::size_t size) {
  const mapped<process_record> record = map_object<process_record>();
  fill(*record, size % 2 == 0);
  ledger_state& state = record->ledger;
  const std::array<void*, 13> parts{
      &record->head,   &record->ranges,        &record->ranges.names,
      &record->stacks, &record->stacks.frames, &record->stacks.modules,
      &state.clock,    &state.terms,           &state.devices,
      &state.texts,    &state.accounts,        &state.accounts[gauge_count + 2],
      &state.histories};
  for (; size >= 4; bytes += 4, size -= 4) {
    static_cast<std::uint8_t*>(parts[bytes[0] % parts.size()])[bytes[1] + 256 * (bytes[2] % 32)] =
        bytes[3];
  }
  if (!is_sound(*record)) return 0;
  std::vector<case_result> results;
  for (const measured_run& run : collect_results(
           {.name = "it", .watched = program{.command = {"it"}}}, {.records = {record.get()}},
           [](const measured_run&) { return std::nullopt; }))
    results.push_back({run, judge(run, {}, policy_for(run))});
  results_to_json(results);
  return 0;
}
