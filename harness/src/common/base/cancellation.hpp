#pragma once

#include <pthread.h>

namespace vramledger {

// Delays pthread_cancel while it lives. A cancelled thread stops at its next call of open, write or
// the like. If that call were ours, the thread would unwind through noexcept code, and the process
// would abort.
//
// It costs two locked instructions, so it goes around the rare paths that touch files or call other
// libraries, and not around each event.
class cancellation_delay {
 public:
  cancellation_delay() noexcept { pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &before_); }
  cancellation_delay(const cancellation_delay&) = delete;
  cancellation_delay& operator=(const cancellation_delay&) = delete;
  ~cancellation_delay() { pthread_setcancelstate(before_, nullptr); }

 private:
  int before_ = PTHREAD_CANCEL_ENABLE;
};

}  // namespace vramledger
