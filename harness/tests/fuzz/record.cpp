// A watched process may scribble on its record. The input says where and what, over a real one.

#include "gate/judge.hpp"
#include "ledger/ledger.hpp"
#include "report/result_json.hpp"
#include "watch/collect.hpp"

using namespace vramledger;

namespace {

void fill(process_record& record) {
  record.signature = record_signature;
  record.saw_cuda = record.ended = 1;
  record.cards[0].name.set("card");
  ledger books(record.ledger, {}, between_readings::estimate);
  books.set_context_bytes(books.add_device(), mib);
  for (std::uint64_t step = 1; step <= 12; ++step) {
    books.begin_step();
    const account_id site = books.site({.range = books.ranges().enter(root_range, "step/halo")});
    record.stacks[site].size = 1;
    books.acquire(id_space::memory, {step * 512, 100, site, backing::packed});
    books.end_step();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* bytes, std::size_t size) {
  const mapped<process_record> record = map_object<process_record>();
  fill(*record);
  ledger_state& state = record->ledger;
  const std::array<void*, 8> parts{record.get(),        &record->term_count, &state.clock,
                                   &state.range_count,  &state.ranges,       &state.texts,
                                   &state.accounts[11], &record->stacks[15]};
  for (; size >= 4; bytes += 4, size -= 4) {
    static_cast<std::uint8_t*>(parts[bytes[0] % parts.size()])[bytes[1] + 256 * (bytes[2] % 32)] =
        bytes[3];
  }
  if (!is_sound(*record)) return 0;
  std::vector<case_result> results;
  for (const measured_run& run :
       collect_results({.name = "it", .watched = program{}}, {.records = {record.get()}}))
    results.push_back({run, judge(run, {})});
  results_to_json(results);
  return 0;
}
