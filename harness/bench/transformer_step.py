"""Times a small transformer's training step: plain, watched, and with PyTorch's own history.

The host's side limits such a step, and its speed drifts by more than the watcher costs. So several
processes of each kind stay alive and take short turns on the same cores, and each turn is set
against the plain one just before it.
"""

import operator
import os
import statistics
import subprocess
import sys
import time

PROCESSES_OF_EACH_KIND = 4
# Until then the driver is read every few steps, which would move the median of most turns.
WARM_UP_STEPS = 150
TURNS = 35
STEPS_IN_A_TURN = 5
CORES = 4


def take_turns(keeps_history: bool) -> None:
    import torch

    torch.manual_seed(0)
    layer = torch.nn.TransformerEncoderLayer(512, 8, batch_first=True)
    model = torch.nn.TransformerEncoder(layer, 6, enable_nested_tensor=False).cuda()
    optimizer = torch.optim.AdamW(model.parameters())
    batch = torch.randn(4, 128, 512, device="cuda")
    if keeps_history:
        torch.cuda.memory._record_memory_history()

    def time_of_step() -> float:
        start = time.perf_counter()
        optimizer.zero_grad()
        model(batch).square().mean().backward()
        optimizer.step()
        torch.cuda.synchronize()
        return time.perf_counter() - start

    def allocations() -> int:
        return int(torch.cuda.memory_stats()["allocation.all.allocated"])

    for _ in range(WARM_UP_STEPS):
        before = allocations()
        time_of_step()
    print(allocations() - before, flush=True)
    for thread in os.listdir("/proc/self/task"):
        os.sched_setaffinity(int(thread), sorted(os.sched_getaffinity(os.getppid()))[-CORES:])
    for _ in sys.stdin:
        print(statistics.median(time_of_step() for _ in range(STEPS_IN_A_TURN)), flush=True)


def start(kind: str, number: int) -> "subprocess.Popen[str]":
    launcher = ["vramledger", "exec", "--name", f"step{number}", "--update", "--"]
    command = [*(launcher if kind == "vramledger" else []), sys.executable, __file__, kind]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def answer_of(process: "subprocess.Popen[str]") -> float:
    assert process.stdout is not None
    return float(process.stdout.readline())


def compare() -> None:
    times: dict[str, list[float]] = {"plain": [], "vramledger": [], "history": []}
    processes = [(kind, start(kind, n)) for n in range(PROCESSES_OF_EACH_KIND) for kind in times]
    allocations = max(answer_of(process) for _, process in processes)
    for _ in range(TURNS):
        for kind, process in processes:
            print(file=process.stdin, flush=True)
            times[kind].append(answer_of(process))
    for _, process in processes:
        assert process.stdin is not None
        process.stdin.close()
    assert not any(process.wait() for _, process in processes)
    plain = times.pop("plain")
    print(f"allocations={allocations} unwatched_ms={1000 * statistics.median(plain):.3f}")
    for kind, turns in times.items():
        print(f"{kind}={statistics.median(map(operator.truediv, turns, plain)):.4f}")


if __name__ == "__main__":
    if len(sys.argv) > 1:
        take_turns(keeps_history=sys.argv[1] == "history")
    else:
        compare()
