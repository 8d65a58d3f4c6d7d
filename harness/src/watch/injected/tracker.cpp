#include "watch/injected/tracker.hpp"

#include <pthread.h>

#include <algorithm>
#include <utility>

namespace vramledger {

// Plain data, because a thread_local object with a destructor would be gone before the program's
// static destructors run.
struct thread_slot {
  const tracker* owner;
  watched_thread* thread;
  int* error_number;
  bool inside;
};

namespace {

thread_local thread_slot slot;

pthread_key_t thread_end_key;
pthread_mutex_t start_mutex = PTHREAD_MUTEX_INITIALIZER;
bool start_failed = false;

void forget_thread(void* thread) {
  slot.owner = nullptr;
  delete static_cast<std::shared_ptr<watched_thread>*>(thread);
}

// Runs after every exit handler and static destructor of the program.
__attribute__((destructor)) void mark_end() {
  tracker::if_running([](tracker& state, watched_thread&) { state.record().ended = 1; });
}

}  // namespace

std::atomic<tracker*> tracker::running_{nullptr};
std::atomic<tracker*> tracker::newest_{nullptr};

tracker* tracker::start() noexcept {
  static const bool hooked = pthread_key_create(&thread_end_key, forget_thread) == 0 &&
                             pthread_atfork(nullptr, nullptr, [] {
                               running_ = nullptr;
                               start_mutex = PTHREAD_MUTEX_INITIALIZER;
                             }) == 0;
  pthread_mutex_lock(&start_mutex);
  try {
    if (hooked && !start_failed && running() == nullptr) running_ = newest_ = new tracker;
  } catch (const std::exception&) {
    start_failed = true;  // the launcher finds a broken record, or none
  }
  pthread_mutex_unlock(&start_mutex);
  return running();
}

tracker::visit::visit() noexcept : slot_(slot) {
  if (slot_.error_number == nullptr) slot_.error_number = &errno;
  programs_errno_ = *slot_.error_number;
  if (std::exchange(slot_.inside, true)) return;
  state = running();
  if (state == nullptr) state = start();
  slot_.inside = state != nullptr;
}

tracker::visit::~visit() {
  if (state != nullptr) slot_.inside = false;
  *slot_.error_number = programs_errno_;
}

void tracker::visit::meet_thread() {
  void* from_before_fork = pthread_getspecific(thread_end_key);
  auto* kept = new std::shared_ptr(std::make_shared<watched_thread>());
  pthread_setspecific(thread_end_key, kept);
  forget_thread(from_before_fork);
  slot_.thread = kept->get();
  slot_.owner = state;
  if (gettid() == getpid()) state->ranges_.lead(*slot_.thread, false);
}

watched_thread& tracker::visit::thread() {
  if (slot_.owner != state) meet_thread();
  return *slot_.thread;
}

void tracker::fail(std::string_view why) noexcept {
  if (record_->failure.view().empty()) record_->failure.set(why);
}

void tracker::fail_inside(const char* what) noexcept {
  std::array<char, sizeof record_->failure> text{};
  std::snprintf(text.data(), text.size(),
                "events were lost: the watcher failed (%s). Check the host's free memory and the "
                "limits in the manual",
                what);
  fail(text.data());
}

void tracker::read_in(range_id range, int own_calls_in_flight) {
  schedule_.take([&] { cards_.read(range, own_calls_in_flight); });
}

void tracker::read_driver(const watched_thread& thread, int own_calls_in_flight) {
  read_in(ranges_.current(thread), own_calls_in_flight);
}

void tracker::begin_step(watched_thread& thread, range_id outside) {
  ranges_.lead(thread, true);
  if (record_->ledger.setup_taken == 0) read_in(outside, 0);
  books_.begin_step();
}

void tracker::end_step(range_id inside, bool just_read) {
  if (schedule_.at_step_end(record_->ledger.clock.steps, books_.pool_live()) && !just_read)
    read_in(inside, 0);
  books_.end_step();
}

std::uint64_t tracker::open_range(watched_thread& thread, std::uint64_t domain,
                                  std::string_view name, bool has_id) {
  const range_id outside = ranges_.current(thread);
  const vramledger::open_range opened = ranges_.open(thread, domain, name, has_id);
  if (opened.range != outside &&
      schedule_.at_range_edge(record_->ledger.ranges[opened.range].calls))
    read_in(outside, 0);
  if (opened.is_step) begin_step(thread, outside);
  return has_id ? opened.id : thread.ranges.size() - 1;
}

void tracker::closed(const vramledger::open_range& range) {
  const std::int64_t visits = record_->ledger.ranges[range.range].calls;
  // Ranges past the limit share their parent's count, which would stay at its first visit.
  const bool due =
      schedule_.at_range_edge(visits > 0 && record_->ledger.folded == 0 ? visits : INT64_MAX);
  if (due) read_in(range.range, 0);
  if (range.is_step) end_step(range.range, due);
}

int tracker::pop_range(watched_thread& thread, std::uint64_t domain) {
  const auto popped = ranges_.pop(thread, domain);
  if (!popped) return -1;
  closed(*popped);
  return static_cast<int>(thread.ranges.size());
}

void tracker::end_range(std::uint64_t id) {
  if (const auto ended = ranges_.end(id)) closed(*ended);
}

void tracker::mark_step(watched_thread& thread, bool begins) {
  if (!settings_.step.empty()) return;
  if (begins) {
    begin_step(thread, ranges_.current(thread));
  } else {
    end_step(ranges_.current(thread), false);
  }
}

void tracker::acquire(watched_thread& thread, placement where, id_space space, block taken) {
  if (taken.bytes <= 0) return;
  cards_.any();
  const site_key key{.device = where.ordinal ? cards_.of_ordinal(*where.ordinal) : thread.device,
                     .range = ranges_.current(thread),
                     .measure = where.measure};
  const bool exact =
      std::ranges::any_of(scopes_, [](const auto& scope) { return scope->exact_sites; });
  taken.site = sites_.site_of(key, taken.bytes, exact);
  if (where.measure != gauge::allocated) taken.backed = backing::none;
  books_.acquire(space, taken);
  last_serial_.store(books_.last_serial(), std::memory_order_relaxed);
  for (const auto& scope : scopes_) scope->acquire(space, taken);
}

bool tracker::release(block_key key, std::uint64_t newest) {
  if (!books_.release(key, newest)) return false;
  for (const auto& scope : scopes_) scope->books.release(key);
  return true;
}

void tracker::reclaim(std::uint64_t context) {
  books_.reclaim(context);
  for (const auto& scope : scopes_) scope->books.reclaim(context);
}

void tracker::label(std::uint64_t address, std::string_view name) {
  id_space space = id_space::pooled;
  const block* found = books_.find({space, address});
  if (found == nullptr) found = books_.find_holder({space = id_space::memory, address});
  if (found == nullptr) return;
  const block_key key{space, found->address};
  const account_id site = sites_.labelled(found->site, name);
  books_.move_to_site(key, site);
  for (const auto& scope : scopes_) scope->relabel(key, site);
}

void tracker::count(const watched_thread& thread, std::string_view term, std::int64_t bytes) {
  counted_term declared{.bytes = bytes, .device = thread.device};
  declared.name.set(term);
  const auto known = std::span(record_->terms).first(record_->term_count);
  const auto same = std::ranges::find_if(known, [&](const counted_term& each) {
    return each.device == declared.device && each.name.view() == declared.name.view();
  });
  if (same != known.end()) {
    *same = declared;
  } else if (known.size() < process_record::most_terms) {
    record_->terms[record_->term_count++] = declared;
  } else {
    fail("the program counted more than the limit of 1024 terms. Sum some of them into one");
  }
}

watch_scope* tracker::open_scope(bool exact_sites) {
  return scopes_.emplace_back(std::make_unique<watch_scope>(*record_, exact_sites)).get();
}

std::unique_ptr<watch_scope> tracker::close_scope(const watch_scope* scope) {
  const auto found = std::ranges::find(scopes_, scope, &std::unique_ptr<watch_scope>::get);
  if (found == scopes_.end()) return nullptr;
  std::unique_ptr<watch_scope> closed = std::move(*found);
  scopes_.erase(found);
  return closed;
}

}  // namespace vramledger
