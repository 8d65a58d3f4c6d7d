#pragma once

#include <memory>
#include <string>

#include "common/contract/watch_api.hpp"
#include "common/data/device_identity.hpp"
#include "vramledger/scope.h"

// What libvramledger asks of the module that judges scopes. That module holds the gate and the
// reports, and is loaded when the first scope opens, so that other programs carry neither.
namespace vramledger {

struct scope_answer {
  vramledger_status status = VRAMLEDGER_OK;
  std::string message;
  std::string summary;  // of a test, as JSON: see `judge_test`
};

// What the Python package asks of a test or a block. python/vramledger/_native.py mirrors it.
struct test_request {
  const char* name;  // of its baseline; null for none
  const char* baselines;
  const char* in_fixtures;    // JSON that is stored with the baseline; null without a name
  std::int64_t allowed_leak;  // negative for any
  std::int64_t limit;         // of the peak; negative for none
  std::int64_t given_away;    // bytes that the test allocated for fixtures, as any first user would
  int update;
  int accepts_debt;  // the update stores a test that leaks too
  int has_pytorch;
};

class closed_scope {
 public:
  closed_scope() = default;
  closed_scope(const closed_scope&) = delete;
  closed_scope& operator=(const closed_scope&) = delete;
  virtual ~closed_scope() = default;

  // Empty if the scope was measured whole. Only then do the other answers hold.
  [[nodiscard]] virtual std::string why_unmeasured() const = 0;
  [[nodiscard]] virtual vramledger_figures totals() const = 0;
  [[nodiscard]] virtual scope_answer check(vramledger_check which, std::int64_t bytes) const = 0;
  // Judges it against its baseline, or stores that.
  [[nodiscard]] virtual scope_answer gate(const std::string& name, const device_identity& card,
                                          const std::string& baselines, bool update) const = 0;
  // `card` is needed only with a name. An answer of OK has a message if there was no baseline.
  [[nodiscard]] virtual scope_answer judge(const test_request& terms,
                                           const device_identity& card) const = 0;
  // See `vramledger_scope_gate_peak`.
  [[nodiscard]] virtual scope_answer gate_peak(const std::string& program, const std::string& test,
                                               const device_identity& card,
                                               const std::string& baselines, bool update) const = 0;
};

struct assertion_api {
  static constexpr const char* symbol = "vramledger_assertion_api";

  std::uint64_t signature = shared_layout_signature;
  std::unique_ptr<closed_scope> (*read_scope)(const scope_view& view, bool find_lines);
  // Its message is `test_request::in_fixtures` as it was stored, or else "null".
  scope_answer (*kept_in_baseline)(const char* name, const device_identity& card,
                                   const char* baselines);
  // Takes a JSON list of the rows in tests' summaries.
  std::string (*table_of_tests)(const char* rows);
};

}  // namespace vramledger
