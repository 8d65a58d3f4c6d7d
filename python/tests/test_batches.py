"""Once an optimizer gives the steps, tensors are booked in batches. No figure may show that."""

import pytest

TRAINING = """\
import os, threading, torch
kept = []
def forward(tensors):
    return [torch.empty(512) for _ in range(tensors)]
def on_a_thread():
    kept.append(torch.empty(2048))
for step in range(40):
    activations = forward(300)
    gradient = torch.autograd.backward(1024)
    del activations
    if os.environ.get("LEAK") == "gradient":
        kept.append(gradient)
    if os.environ.get("LEAK") == "thread":
        worker = threading.Thread(target=on_a_thread)
        worker.start()
        worker.join()
    if os.environ.get("LEAK") == "main":
        kept.append(torch.empty(512))
    torch.optim.step()
"""


@pytest.mark.parametrize(
    ("leak", "size", "line"),
    [
        ("main", 512, "kept.append(torch.empty(512))"),
        ("gradient", 1024, "gradient = torch.autograd.backward(1024)"),
        ("thread", 2048, "kept.append(torch.empty(2048))"),
    ],
)
def test_a_leak_is_exact_and_at_its_line(stand_in, leak, size, line):
    stand_in.write("train.py", TRAINING)
    stand_in.watch(0, "--update")
    stand_in.watch(0, "--strict")
    stand_in.watch(1, LEAK=leak)
    assert stand_in.blamed == ("growth", "pooled", line)
    assert stand_in.result["findings"][0]["value"] == size


@pytest.mark.parametrize("end", ["pass", "os._exit(0)"])
def test_a_peak_just_before_the_end_is_not_lost(stand_in, end):
    last_pass = "last = forward(310)\nprint(torch.cuda.max_memory_allocated(), flush=True)\n"
    stand_in.write("train.py", TRAINING + last_pass + end)
    own_peak = int(stand_in.watch(0, "--update").splitlines()[0])
    assert own_peak == 310 * 512 + 1024
    assert stand_in.result["gauges"]["pooled"]["peak"] == own_peak


def test_the_last_tensors_are_booked_at_the_end(stand_in):
    stand_in.write("train.py", TRAINING + "last = forward(3)")
    stand_in.watch(0, "--update")
    assert stand_in.result["gauges"]["pooled"]["left"] == 0
