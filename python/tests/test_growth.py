"""Leaks in any of a Python program's loops, and the caches that only look like one."""

from pathlib import Path

import pytest

HEAD = """\
import ctypes, os, torch
MIB = 1 << 20
def number(name, usual=0):
    return int(os.environ.get(name, usual))
kept = []
torch.empty(2000 * MIB)
"""


def test_an_evaluation_that_keeps_its_outputs_fails_after_any_count_of_steps(stand_in):
    stand_in.write(
        "train.py",
        HEAD
        + """
for step in range(number("STEPS", 40)):
    torch.empty(900 * MIB)
    torch.optim.step()
for batch in range(number("BATCHES", 200)):
    output = torch.empty(4 * MIB)
    kept.append(output if number("LEAK") else None)
""",
    )
    assert "40 steps of the optimizer" in stand_in.watch(0, "--update")
    stand_in.watch(0, "--strict", STEPS=37, BATCHES=150)
    for batches, words in [(6, "to 6 blocks, 24 MiB"), (200, "4 MiB at each call")]:
        assert words in stand_in.watch(1, STEPS=43, BATCHES=batches, LEAK=1)
        assert stand_in.blamed == ("growth", "pooled", "output = torch.empty(4 * MIB)")
    assert "REFUSED" in stand_in.watch(1, "--update", LEAK=1)


def test_a_few_eager_steps_do_not_hide_the_long_loop_that_follows(stand_in):
    stand_in.write(
        "train.py",
        HEAD
        + """
from stand_in_driver import launch
for step in range(11):
    torch.empty(MIB)
    torch.optim.step()
for step in range(200):
    loss = torch.empty(512)
    launch("replay")
    kept.append(loss if number("LEAK") else None)
""",
    )
    assert "200 steps, found by the kernel" in stand_in.watch(0, "--update")
    assert "512 B a step" in stand_in.watch(1, LEAK=1)


def test_several_optimizers_make_one_step(stand_in):
    stand_in.write(
        "train.py",
        HEAD
        + """
optimizers = [object() for _ in range(number("OPTIMIZERS"))]
for step in range(40):
    torch.empty(MIB)
    for optimizer in optimizers:
        torch.optim.step(optimizer)
""",
    )
    for optimizers in (2, 30):
        stand_in.watch(0, "--update", OPTIMIZERS=optimizers)
        assert stand_in.result["steps"] == 40


OBJECTS = (
    HEAD
    + """
library = ctypes.CDLL(f"lib{os.environ['LIBRARY']}.so")
for step in range(60):
    for _ in range(number("EVENTS")):
        library.make_event()
    if step % number("EVERY", 1) == 0 and "MODULE_MIB" in os.environ:
        library.load_module(number("MODULE_MIB"))
    torch.empty(MIB)
    torch.optim.step()
"""
)


def test_events_that_leak_at_a_python_line_fail(stand_in):
    stand_in.write("train.py", OBJECTS)
    stand_in.watch(0, "--update", LIBRARY="torch_python")
    assert "events grows 1 a step" in stand_in.watch(1, LIBRARY="torch_python", EVENTS=1)
    assert stand_in.blamed == ("growth", "events", "library.make_event()")


def test_the_events_that_time_a_compilers_trials_may_not_pile_up_with_the_steps(stand_in):
    stand_in.write(
        "train.py",
        HEAD
        + """
from torch._dynamo.convert_frame import time_trials
library = ctypes.CDLL("libtorch_python.so")
for step in range(40):
    time_trials(library, number("COLD") if step == 0 else number("KEEP"), number("KEEP"))
    torch.matmul(MIB)
    torch.optim.step()
""",
    )
    stand_in.watch(0, "--update")
    stand_in.watch(0, "--strict", COLD=200)
    stand_in.watch(1, COLD=1, KEEP=1)
    assert stand_in.blamed[:2] == ("growth", "events")


@pytest.mark.parametrize("library", ["torch_cuda_linalg", "cudnn"])
def test_a_librarys_own_events_are_a_cache_up_to_a_bound(stand_in, library):
    stand_in.write("train.py", OBJECTS)
    stand_in.variables["LIBRARY"] = library
    assert "fills a library's cache of events, to 4080" in stand_in.watch(0, "--update", EVENTS=68)
    assert "improved" not in stand_in.watch(0, "--strict")
    stand_in.watch(0, "--update")
    stand_in.watch(0, "--strict", EVENTS=68)
    stand_in.watch(1, "--tolerance", "events=0", EVENTS=1)
    stand_in.watch(1, EVENTS=69)
    assert stand_in.blamed[:2] == ("growth", "events")


def test_a_module_for_each_shape_is_stored_and_its_cost_is_gated(stand_in):
    stand_in.write("train.py", OBJECTS)
    stand_in.variables["LIBRARY"] = "cudnn"
    assert "cache of modules, to 20" in stand_in.watch(0, "--update", EVERY=3, MODULE_MIB=2)
    stand_in.watch(0, "--strict", EVERY=3, MODULE_MIB=2)
    stand_in.watch(0, "--strict", EVERY=1, MODULE_MIB=0)
    stand_in.watch(1, EVERY=2, MODULE_MIB=2)
    assert stand_in.result["findings"][0]["gauge"] == "measured"


def test_a_framework_may_load_a_few_modules_late_but_not_one_in_each_step(stand_in):
    stand_in.write("train.py", OBJECTS)
    stand_in.variables |= {"LIBRARY": "torch_cuda_linalg", "MODULE_MIB": "0"}
    stand_in.watch(1, "--update", EVERY=6)
    stand_in.watch(0, "--update", EVERY=9)
    stand_in.watch(1, EVERY=1)
    assert stand_in.blamed[:2] == ("growth", "modules")


def test_a_baseline_of_5401cb2_passes_its_debt_and_fails_its_defects(stand_in):
    released = Path(__file__).parent / "released"
    stand_in.write("train.py", (released / "train.py").read_text())
    flags = ["--strict", "--baselines", released]
    for steps, seed in [(40, 0), (40, 1), (37, 2), (43, 3)]:
        stand_in.watch(0, *flags, STEPS=steps, SEED=seed)
    for edit, check, line in [
        ("faster", "growth", "kept.append("),
        ("evaluation", "growth", "output = "),
        ("larger", "peak", "hidden = "),
    ]:
        stand_in.watch(1, *flags, EDITS=edit)
        assert stand_in.blamed[0] == check
        assert stand_in.blamed[2].startswith(line)
