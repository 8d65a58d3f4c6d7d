"""torch.compile pads a matrix product or not, as its timing falls out. On the stand-ins."""

import json

import pytest

# Only 2047 needs padding, so the first operand and the result are copied: 24 MiB.
PRODUCT = "2047x2048 by 2048x1024"

TRAIN = """\
import os, types, torch
from torch._inductor.compile_fx import compile_fx
MIB = 1 << 20
weights = torch.empty(64 * MIB)
torch.cuda.is_initialized = lambda: "ON_CPU" not in os.environ
assert compile_fx("graph", [types.SimpleNamespace(shape=(1024, 2048)), 3]) == "graph"
kept = []
for _ in range(40):
    copies = torch.empty(int(os.environ.get("COPIES", 1)) * MIB)
    del copies
    torch.optim.step()
    if os.environ.get("KEPT") and not kept:
        kept.append(torch.empty(int(os.environ["KEPT"]) * MIB))
"""


def key_of(rows=2047, inner=2048, columns=1024):
    """As PyTorch 2.10 writes it."""
    return (
        f"((torch.Size([{rows}, {inner}]), (1, {rows}), torch.float32), "
        f"(torch.Size([{inner}, {columns}]), ({columns}, 1), torch.float32), "
        "'exclude_pad:False', 'exclude_pad:False', "
        "<OpOverloadPacket(op='aten.mm')>, None, None)"
    )


def run(project, code, flag, cache, **variables):
    project.write("train.py", TRAIN)
    project.write("inductor-cache", json.dumps(cache | {f"base mm time: {key_of()}": 0.1}))
    return project.watch(code, flag, **variables)


@pytest.mark.parametrize("was_padded", [False, True])
def test_another_choice_passes_and_is_told_of(stand_in, was_padded):
    copies = {False: 1, True: 21}
    run(stand_in, 0, "--update", {key_of(): was_padded}, COPIES=copies[was_padded])
    cache = {key_of(): not was_padded}
    report = run(stand_in, 0, "--strict", cache, COPIES=copies[not was_padded])
    assert "another padding" in report and PRODUCT in report
    assert "improved" not in report
    [told] = stand_in.result["paddings"]
    assert told["padded"] is not was_padded
    assert told["bytes"] == 4 * (2047 * 2048 + 2047 * 1024)


@pytest.mark.parametrize(
    ("stored", "now"),
    [
        pytest.param({key_of(): True}, {key_of(): True}, id="the same choice"),
        pytest.param({key_of(): False}, {key_of(rows=4095): True}, id="a larger batch"),
        pytest.param(
            {key_of(inner=4000): False}, {key_of(inner=4000): True}, id="another program's"
        ),
        pytest.param({key_of(rows="s77"): False}, {key_of(rows="s77"): True}, id="no fixed size"),
    ],
)
def test_nothing_else_excuses_the_same_rise(stand_in, stored, now):
    run(stand_in, 0, "--update", stored)
    assert "padding" not in run(stand_in, 1, "--strict", now, COPIES=21)
    assert stand_in.blamed[:2] == ("peak", "pooled")


@pytest.mark.parametrize(
    ("defect", "check", "line"),
    [({"COPIES": 29}, "peak", "copies = "), ({"KEPT": 8}, "steady", "kept.append(")],
)
def test_another_choice_excuses_only_its_own_copies(stand_in, defect, check, line):
    run(stand_in, 0, "--update", {key_of(): False})
    run(stand_in, 1, "--strict", {key_of(): True}, **defect)
    assert stand_in.blamed[0] == check
    assert stand_in.blamed[2].startswith(line)


def test_a_cache_that_we_cannot_or_must_not_read_is_left_alone(stand_in):
    run(stand_in, 0, "--update", {key_of(): True}, ON_CPU=1)
    assert "paddings" not in stand_in.result
    stand_in.write("inductor-cache", "{")
    stand_in.watch(0, "--strict")
    assert "paddings" not in stand_in.result


def test_choices_past_the_limit_are_dropped(stand_in):
    run(stand_in, 0, "--update", {key_of(rows=rows): True for rows in range(1, 100)})
    assert len(stand_in.result["paddings"]) == 64
