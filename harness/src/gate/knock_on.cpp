#include "gate/knock_on.hpp"

#include <algorithm>
#include <span>

#include "gate/set_aside.hpp"

namespace vramledger {
namespace {

// Leaked bytes bring rounding and idle pages with them, but never kernel stacks. Leaked objects
// bring only what the driver holds for them, and mappings the memory that they show.
bool can_bring(gauge leaked, const cause_id& effect) {
  if (effect.overhead == block_role::imported) return leaked == gauge::ipc_mappings;
  const bool is_held_for_objects = effect.overhead == block_role::driver;
  return counts_bytes(leaked) ? !is_held_for_objects : is_held_for_objects;
}

// Null if nothing but `measured` is at fault in the effect's range.
const cause_id* cause_behind(const finding& effect, const std::vector<finding>& findings,
                             std::span<const debt_entry> debts) {
  for (const finding& other : findings) {
    if (other.measure != gauge::measured && other.range == effect.range) return &other.cause;
  }
  const auto debt = std::ranges::find_if(debts, [&](const debt_entry& each) {
    return is_exact(each.measure) && each.range == effect.range;
  });
  return debt != debts.end() && can_bring(debt->measure, effect.cause) ? &debt->cause : nullptr;
}

// A baseline that is older than a gauge accepted a range's leak as a whole, with the objects that
// nobody could count then.
void excuse_newly_counted_objects(std::vector<finding>& findings, const baseline& stored,
                                  const measurement& now) {
  std::erase_if(findings, [&](const finding& each) {
    // Its pool's memory grew in whichever range found the pool empty.
    if (each.measure == gauge::pooled && predates_pools(stored, now))
      return std::ranges::count(stored.debt, check::growth, &debt_entry::raised) > 0;
    return stored.predates(*each.measure) &&
           std::ranges::any_of(stored.debt, [&](const debt_entry& debt) {
             return debt.raised == check::growth && debt.range == each.range;
           });
  });
}

// A script's pool grows only because its pooled arrays do, so those come first and take the blame.
void blame_arrays_for_their_pool(std::vector<finding>& findings) {
  const cause_id pool = cause_of({.name = scripts_pool_name});
  const auto array = std::ranges::find(findings, gauge::pooled, &finding::measure);
  if (array == findings.end()) return;
  const cause_id cause = array->cause;
  const auto first_of_pool = std::stable_partition(
      findings.begin(), findings.end(), [&](const finding& each) { return each.cause != pool; });
  for (finding& each : std::span(first_of_pool, findings.end())) each.cause = cause;
}

}  // namespace

void trace_knock_on_effects(std::vector<finding>& findings, const reference* against) {
  std::span<const debt_entry> debts;
  if (against != nullptr) debts = against->joined.debt;
  for (finding& each : findings) {
    const bool blames_no_block = each.cause.measure == gauge::measured;
    if (!blames_no_block) continue;
    if (const cause_id* cause = cause_behind(each, findings, debts)) each.cause = *cause;
  }
  blame_arrays_for_their_pool(findings);
}

void excuse_knock_on_effects_of_debt(std::vector<finding>& findings, const reference& against,
                                     const measurement& now) {
  excuse_newly_counted_objects(findings, against.joined, now);
  const bool limits_allow_for_debt =
      against.joined.figures[gauge::measured].known() && !against.profile_is_stale;
  if (limits_allow_for_debt) return;
  std::erase_if(findings, [&](const finding& each) {
    return each.measure == gauge::measured &&
           std::ranges::any_of(against.joined.debt, [&](const debt_entry& debt) {
             return is_exact(debt.measure) && debt.cause == each.cause;
           });
  });
}

}  // namespace vramledger
