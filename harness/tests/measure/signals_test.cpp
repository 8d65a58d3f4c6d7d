// A watched program gets each signal once, as it does unwatched.

#include <future>
#include <thread>

#include "common/support/process.hpp"
#include "support/sandbox.hpp"

namespace vramledger::test {
namespace {

// It prints the number of each signal that it gets, and each line that it reads.
constexpr const char* listening_program = R"(
import os, select, signal, sys
wake, woken = os.pipe()
os.set_blocking(woken, False)
signal.set_wakeup_fd(woken)
for name in "INT TERM HUP QUIT USR1 USR2 ALRM XCPU WINCH RTMIN RTMAX".split():
    signal.signal(getattr(signal, "SIG" + name), lambda *_: None)
if "leaves" in sys.argv: os.setsid()
print(os.getpid(), flush=True)
while True:
    if wake in select.select([wake, 0], [], [])[0]: print(os.read(wake, 1)[0], flush=True)
    elif line := os.read(0, 99): print(line.decode().strip(), flush=True)
    else: break
)";

// `expect` checks all that has come by the time that a later signal has been passed on.
constexpr const char* signalling_prelude = R"(
import fcntl, os, signal, subprocess, sys, termios, time
from signal import *
watched = ["vramledger", "exec", "--name", "it", "--", sys.executable, "program.py"]
def start(command=watched, stdin=subprocess.PIPE, prepare=os.setpgrp):
    global job, program
    job = subprocess.Popen(command, stdin=stdin, stdout=subprocess.PIPE, text=True, preexec_fn=prepare)
    program = int(job.stdout.readline())
def expect(*numbers, launcher=None):
    got = [int(job.stdout.readline()) for _ in numbers]
    os.kill(launcher or job.pid, SIGRTMAX)
    while (number := int(job.stdout.readline())) != SIGRTMAX: got.append(number)
    assert sorted(got) == sorted(numbers), got
def stat(pid):
    try: return open(f"/proc/{pid}/stat").read().rsplit(") ", 1)[1].split()
    except OSError: return ["Z", 0, 0]
def members(): return [int(p) for p in os.listdir("/proc") if p.isdigit() and stat(p)[0] != "Z" and int(stat(p)[2]) == job.pid]
def until(holds):
    while not holds(): time.sleep(0.01)
def finish():
    job.stdin.close()
    assert job.wait() == 3
usual = [SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU, SIGWINCH, SIGRTMIN]
alarm(60)
)";

class signals : public sandbox {
 protected:
  void play(const std::string& lines) const {
    write("program.py", listening_program);
    write("play.py", signalling_prelude + lines);
    expect_exit(0, "python3 play.py");
  }
};

TEST_F(signals, come_once_whether_the_group_gets_them_or_the_launcher) {
  play(R"(start()
for send in os.killpg, os.kill, os.killpg:
    for number in usual: send(job.pid, number)
    expect(*usual)
os.killpg(job.pid, SIGUSR1); os.kill(job.pid, SIGUSR2)
expect(SIGUSR1, SIGUSR2)
finish())");
}

TEST_F(signals, come_once_when_they_are_sent_to_each_process_or_by_name) {
  play(R"(start()
for order in 1, -1:
    for pid in sorted(members())[::order]: os.kill(pid, SIGTERM)
    expect(SIGTERM)
os.kill(job.pid, SIGTERM); os.killpg(job.pid, SIGTERM)  # as timeout does
expect(SIGTERM)
for pid in members():
    if "vramledger" in os.readlink(f"/proc/{pid}/exe").split("/")[-1]: os.kill(pid, SIGTERM)
expect(SIGTERM)
finish())");
}

TEST_F(signals, reach_a_program_that_has_left_the_group) {
  play(R"(start(watched + ["leaves"])
os.killpg(job.pid, SIGINT)
expect(SIGINT)
finish())");
}

TEST_F(signals, stop_and_continue_both_and_a_kill_leaves_nothing) {
  play(R"(os.environ["TMPDIR"] = os.getcwd()
for send in os.killpg, os.kill:
    start()
    send(job.pid, SIGTSTP)
    assert os.WSTOPSIG(os.waitpid(job.pid, os.WUNTRACED)[1]) == SIGTSTP and stat(program)[0] == "T"
    send(job.pid, SIGCONT)
    expect()
    send(job.pid, SIGTSTP); send(job.pid, SIGCONT)
    expect()
    send(job.pid, SIGKILL)
    until(lambda: not members()))");
}

TEST_F(signals, of_a_terminal_come_once_and_the_program_reads_from_it) {
  play(R"(keys, terminal = os.openpty()
def log_in():
    os.setsid()
    fcntl.ioctl(0, termios.TIOCSCTTY, 0)
start(stdin=terminal, prepare=log_in)
os.write(keys, b"\x03")
expect(SIGINT)
os.write(keys, b"\x1c")
expect(SIGQUIT)
os.write(keys, b"typed\n")
assert job.stdout.readline() == "typed\n"
os.write(keys, b"\x04")
assert job.wait() == 3

# Only the leader of a session hears of a hang-up.
keys, terminal = os.openpty()
start(watched[:5] + ["sh", "-c", "trap 'echo 1; exit' HUP; echo $$; while :; do sleep 0.01; done"], terminal, log_in)
os.close(keys)
assert job.stdout.readline() == "1\n" and job.wait() == 3)");
}

// As the driver's are, once the launcher has looked for GPUs.
TEST_F(signals, are_passed_on_beside_a_thread_that_blocks_none) {
  std::promise<void> done;
  std::thread other([ended = done.get_future()] { ended.wait(); });
  const ending end = run_process(
      {.command = {"sh", "-c",
                   "trap 'exit 7' USR2; kill -WINCH $PPID; sleep 0.03; kill -USR2 $PPID; "
                   "while :; do sleep 0.01; done"},
       .timeout_seconds = 60});
  done.set_value();
  other.join();
  EXPECT_EQ(end.describe(), "exited with status 7");
}

TEST_F(signals, that_were_inherited_as_ignored_or_blocked_stay_so) {
  const std::string inherited = "env --ignore-signal=INT,CHLD,PIPE --block-signal=TERM,USR1 ";
  const std::string show = "grep -E '^Sig(Blk|Ign)' /proc/self/status";
  const std::string unwatched = expect_exit(0, inherited + show);
  EXPECT_EQ(shell(inherited + "vramledger exec --name it -- " + show).out, unwatched);
}

}  // namespace
}  // namespace vramledger::test
