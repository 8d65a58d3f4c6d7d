#pragma once

// Memory assertions for GoogleTest. Where nothing can be measured their statements still run, and a
// test that does not fail by itself is skipped, never passed.

#include <gtest/gtest.h>

#include <cerrno>
#include <cstdio>
#include <exception>
#include <string>

#include "vramledger.hpp"

namespace vramledger {
inline namespace v1 {
namespace detail {

inline bool is_strict() {
  return is_set("VRAMLEDGER_STRICT");
}

// GTEST_SKIP returns only from this function, so the rest of the test still runs.
inline void report_unmeasured(const char* file, int line, const std::string& why) {
  if (!is_strict()) GTEST_SKIP() << why;
  ADD_FAILURE_AT(file, line) << why;
}

}  // namespace detail
}  // namespace v1
}  // namespace vramledger

// Code that needs a GPU often throws where there is none. Such a test ends as not measured, and
// does not fail.
#if GTEST_HAS_EXCEPTIONS
#define VRAMLEDGER_RUN_(obstacle, ...)                                                           \
  try {                                                                                          \
    __VA_ARGS__;                                                                                 \
  } catch (const std::exception& vramledger_error_) {                                            \
    if ((obstacle).empty()) throw;                                                               \
    return ::vramledger::detail::report_unmeasured(                                              \
        __FILE__, __LINE__, (obstacle) + ". The statements threw: " + vramledger_error_.what()); \
  }
#else
#define VRAMLEDGER_RUN_(obstacle, ...) \
  { __VA_ARGS__; }
#endif

// Runs the statements `times` times in a scope. Like ASSERT_*, it needs a function that returns
// void.
#define VRAMLEDGER_CHECK_(report, check, bytes, times, ...)                                \
  do {                                                                                     \
    const ::vramledger::memory_scope vramledger_scope_ = ::vramledger::open_scope();       \
    const std::string vramledger_why_ = vramledger_scope_message(vramledger_scope_.get()); \
    for (int vramledger_step_ = 0; vramledger_step_ < (times); ++vramledger_step_) {       \
      VRAMLEDGER_RUN_(vramledger_why_, __VA_ARGS__)                                        \
      vramledger_scope_end_step(vramledger_scope_.get());                                  \
    }                                                                                      \
    if (!vramledger_why_.empty()) {                                                        \
      ::vramledger::detail::report_unmeasured(__FILE__, __LINE__, vramledger_why_);        \
    } else if (vramledger_scope_check(vramledger_scope_.get(), check,                      \
                                      static_cast<int64_t>(bytes)) != VRAMLEDGER_OK) {     \
      report() << vramledger_scope_message(vramledger_scope_.get());                       \
    }                                                                                      \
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

// Fails each test that leaks, fixture included, or whose peak passes its baseline. Append it to the
// listeners in main. VRAMLEDGER_BASELINES names the folder, and VRAMLEDGER_UPDATE=1 stores the
// baselines. With no GPU the tests keep their own results, and it says at the end that it checked
// none.
class leak_listener : public ::testing::EmptyTestEventListener {
 public:
  void OnTestStart(const ::testing::TestInfo& /*test*/) override {
    scope_ = open_scope();
    peak_scope_.reset(vramledger_scope_open_for_peak());
  }

  void OnTestEnd(const ::testing::TestInfo& test) override {
    const memory_scope scope = std::move(scope_);
    const memory_scope peak_scope = std::move(peak_scope_);
    const bool can_measure = *vramledger_scope_message(scope.get()) == 0;
    if (test.result()->Skipped() || test.result()->HasFatalFailure()) return;
    if (vramledger_scope_check(scope.get(), VRAMLEDGER_NO_LEAK_BUT_FIRST_USE, 0) == VRAMLEDGER_OK)
      return gate_peak(test, peak_scope.get());
    const std::string message = vramledger_scope_message(scope.get());
    if (can_measure) {
      ADD_FAILURE_AT(test.file(), test.line()) << message;
    } else if (detail::is_strict() || !devices().empty()) {
      detail::report_unmeasured(test.file(), test.line(), message);
    } else {
      why_unchecked_ = message;
      ::testing::Test::RecordProperty("gpu_leaks", "not checked");
    }
  }

  void OnTestProgramEnd(const ::testing::UnitTest& /*tests*/) override {
    if (!why_unchecked_.empty())
      std::printf("vramledger: no test was checked for leaks. %s\n", why_unchecked_.c_str());
    if (!why_ungated_.empty())
      std::printf("vramledger: only leaks were checked, since %s\n", why_ungated_.c_str());
  }

 private:
  void gate_peak(const ::testing::TestInfo& test, vramledger_scope* scope) {
    if (test.result()->Failed()) return;
    const std::string name = std::string(test.test_suite_name()) + "." + test.name();
    const vramledger_status status = vramledger_scope_gate_peak(
        scope, program_invocation_short_name, name.c_str(), detail::baselines_folder(),
        detail::is_set("VRAMLEDGER_UPDATE") ? 1 : 0);
    if (status == VRAMLEDGER_UNAVAILABLE) {
      why_ungated_ = vramledger_scope_message(scope);
    } else if (status != VRAMLEDGER_OK) {
      ADD_FAILURE_AT(test.file(), test.line()) << vramledger_scope_message(scope);
    }
  }

  memory_scope scope_{nullptr, vramledger_scope_close};
  memory_scope peak_scope_{nullptr, vramledger_scope_close};
  std::string why_unchecked_;
  std::string why_ungated_;
};

}  // namespace v1
}  // namespace vramledger
