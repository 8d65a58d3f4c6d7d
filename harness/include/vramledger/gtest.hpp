#pragma once

// Memory assertions for GoogleTest. Where nothing can be measured they skip the test, never pass
// it.

#include <gtest/gtest.h>

#include "vramledger.hpp"

// Runs the statements `times` times in a scope. Like ASSERT_*, it needs a function that returns
// void.
#define VRAMLEDGER_CHECK_(report, check, bytes, times, ...)                                    \
  do {                                                                                         \
    const ::vramledger::memory_scope vramledger_scope_ = ::vramledger::open_scope();           \
    if (const char* vramledger_why_ = vramledger_scope_message(vramledger_scope_.get());       \
        *vramledger_why_ != 0) {                                                               \
      GTEST_SKIP() << vramledger_why_;                                                         \
    }                                                                                          \
    for (int vramledger_step_ = 0; vramledger_step_ < (times); ++vramledger_step_) {           \
      { __VA_ARGS__; }                                                                         \
      vramledger_scope_end_step(vramledger_scope_.get());                                      \
    }                                                                                          \
    if (vramledger_scope_check(vramledger_scope_.get(), check, static_cast<int64_t>(bytes)) != \
        VRAMLEDGER_OK) {                                                                       \
      report() << vramledger_scope_message(vramledger_scope_.get());                           \
    }                                                                                          \
  } while (false)

#define EXPECT_NO_GPU_LEAK(...) \
  VRAMLEDGER_CHECK_(ADD_FAILURE, VRAMLEDGER_NO_LEAK, 0, 1, __VA_ARGS__)
#define ASSERT_NO_GPU_LEAK(...) VRAMLEDGER_CHECK_(GTEST_FAIL, VRAMLEDGER_NO_LEAK, 0, 1, __VA_ARGS__)

#define EXPECT_GPU_PEAK_LE(bytes, ...) \
  VRAMLEDGER_CHECK_(ADD_FAILURE, VRAMLEDGER_PEAK_AT_MOST, bytes, 1, __VA_ARGS__)
#define ASSERT_GPU_PEAK_LE(bytes, ...) \
  VRAMLEDGER_CHECK_(GTEST_FAIL, VRAMLEDGER_PEAK_AT_MOST, bytes, 1, __VA_ARGS__)

// Runs the statements 40 times.
#define EXPECT_NO_GPU_GROWTH(...) \
  VRAMLEDGER_CHECK_(ADD_FAILURE, VRAMLEDGER_NO_GROWTH, 0, 40, __VA_ARGS__)
#define ASSERT_NO_GPU_GROWTH(...) \
  VRAMLEDGER_CHECK_(GTEST_FAIL, VRAMLEDGER_NO_GROWTH, 0, 40, __VA_ARGS__)

// `bytes` is evaluated after the statements, so it may ask what they built.
#define EXPECT_GPU_COUNT_EQ(bytes, ...) \
  VRAMLEDGER_CHECK_(ADD_FAILURE, VRAMLEDGER_MATCHES_COUNT, bytes, 1, __VA_ARGS__)
#define ASSERT_GPU_COUNT_EQ(bytes, ...) \
  VRAMLEDGER_CHECK_(GTEST_FAIL, VRAMLEDGER_MATCHES_COUNT, bytes, 1, __VA_ARGS__)

namespace vramledger {
inline namespace v1 {

// Fails each test that leaks, fixture included. Append it to the listeners in main.
class leak_listener : public ::testing::EmptyTestEventListener {
 public:
  void OnTestStart(const ::testing::TestInfo& /*test*/) override { scope_ = open_scope(); }

  void OnTestEnd(const ::testing::TestInfo& test) override {
    const memory_scope scope = std::move(scope_);
    const bool can_measure = *vramledger_scope_message(scope.get()) == 0;
    if (test.result()->Skipped() || test.result()->HasFatalFailure()) return;
    if (vramledger_scope_check(scope.get(), VRAMLEDGER_NO_LEAK_BUT_FIRST_USE, 0) == VRAMLEDGER_OK)
      return;
    if (!can_measure) GTEST_SKIP() << vramledger_scope_message(scope.get());
    ADD_FAILURE_AT(test.file(), test.line()) << vramledger_scope_message(scope.get());
  }

 private:
  memory_scope scope_{nullptr, vramledger_scope_close};
};

}  // namespace v1
}  // namespace vramledger
