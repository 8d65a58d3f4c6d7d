#include "common/support/signal_relay.hpp"

#include <pthread.h>
#include <sys/wait.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <thread>

namespace vramledger {
namespace {

// `timeout` signals us and then the group, and Slurm or systemd signal one process after another.
// So equal signals that arrive this close together count as one.
constexpr std::chrono::milliseconds merge_window{100};

std::atomic<pthread_t> holding_thread;

// The driver's threads do not block signals, so the kernel may deliver one to them and not to us.
void hand_to_holding_thread(int number) {
  if (pthread_equal(pthread_self(), holding_thread) == 0) pthread_kill(holding_thread, number);
}

bool is_a_stop(int number) {
  return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

bool is_job_control(int number) {
  return is_a_stop(number) || number == SIGCONT;
}

// A stop and a SIGCONT cancel each other, as in the kernel.
void keep_last_job_control(std::vector<int>& numbers) {
  const auto last = std::find_if(numbers.rbegin(), numbers.rend(), is_job_control);
  if (last == numbers.rend()) return;
  const int kept = *last;
  std::erase_if(numbers, is_job_control);
  numbers.push_back(kept);
}

// Stops us by the signal's default action, so that the shell reports the right cause. Returns when
// we are continued.
void stop_by(int number) {
  sigset_t only{};
  sigemptyset(&only);
  sigaddset(&only, number);
  std::signal(number, SIG_DFL);
  std::raise(number);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  pthread_sigmask(SIG_BLOCK, &only, nullptr);
  std::signal(number, hand_to_holding_thread);
}

}  // namespace

held_signals::held_signals() {
  sigfillset(&held_);
  for (const int number : {SIGKILL, SIGSTOP, SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS})
    sigdelset(&held_, number);
  holding_thread = pthread_self();
  pthread_sigmask(SIG_BLOCK, &held_, &mask_before_);
  // This also replaces an inherited SIG_IGN of SIGCHLD, which would discard the child's status.
  struct sigaction handing {};
  handing.sa_handler = hand_to_holding_thread;
  handing.sa_flags = SA_RESTART;
  for (int number = 1; number < NSIG; ++number) {
    if (sigismember(&held_, number) == 1) sigaction(number, &handing, &actions_before_[number]);
  }
}

void held_signals::restore() const {
  for (const auto& [number, action] : actions_before_) sigaction(number, &action, nullptr);
  pthread_sigmask(SIG_SETMASK, &mask_before_, nullptr);
}

std::vector<int> held_signals::take(double seconds) const {
  std::vector<int> numbers;
  for (timespec pause{0, static_cast<long>(seconds * 1e9)};; pause = {}) {
    const int number = sigtimedwait(&held_, nullptr, &pause);
    if (number < 0) return numbers;
    if (number != SIGCHLD) numbers.push_back(number);
  }
}

bool held_signals::was_ignored(int number) const {
  return actions_before_.at(number).sa_handler == SIG_IGN;
}

bool held_signals::interrupts_the_run(int number) const {
  if (number == SIGHUP) return !was_ignored(number);  // as under nohup
  return number != SIGUSR1 && number != SIGUSR2 && number != SIGWINCH && number != SIGURG &&
         !is_job_control(number);
}

std::vector<int> signal_relay::pass_on(std::vector<int> received) {
  std::set<int> sent_to_group = witness_.take();
  if (received.empty() && sent_to_group.empty()) return {};
  std::this_thread::sleep_for(merge_window);
  // A signal to the group reaches both us and the witness. Read until both have none left, or the
  // second copy would count as a new signal.
  const auto latest = std::chrono::steady_clock::now() + merge_window;
  for (bool is_quiet = false; !is_quiet && std::chrono::steady_clock::now() < latest;) {
    const std::vector<int> ours = signals_.take(0);
    const std::set<int> witnessed = witness_.take();
    received.insert(received.end(), ours.begin(), ours.end());
    sent_to_group.insert(witnessed.begin(), witnessed.end());
    is_quiet = ours.empty() && witnessed.empty();
  }

  keep_last_job_control(received);
  const bool has_own_group = getpgid(program_) == program_;
  std::set<int> passed;
  for (const int number : received) {
    if (is_job_control(number))
      stop_signal_ = is_a_stop(number) ? std::optional(number) : std::nullopt;
    // Real-time signals queue, so each counts.
    if (!passed.insert(number).second && number < SIGRTMIN) continue;
    if (!sent_to_group.contains(number)) {
      kill(program_, number);
    } else if (has_own_group) {
      kill(-program_, number);
    }
  }
  return received;
}

void signal_relay::stop_if_program_stopped() {
  if (!stop_signal_) return;
  siginfo_t state{};
  waitid(P_PID, program_, &state, WSTOPPED | WNOHANG | WNOWAIT);
  if (state.si_pid == 0) return;
  stop_by(*stop_signal_);
  stop_signal_.reset();
}

}  // namespace vramledger
