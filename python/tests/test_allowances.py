"""Each allowance of a framework's program, beside the smallest defect that it must not hide."""

import json
import re
import sys
from pathlib import Path

import pytest

HEAD = """\
import os, random, torch
MIB = 1 << 20
def given(name, usual=0):
    return int(os.environ.get(name, usual))
random.seed(given("SEED"))
kept = []
"""

BATCHES = (
    HEAD
    + """
weights = torch.empty(300 * MIB)
if given("SPIKE"):
    torch.empty(4000 * MIB)
average = torch.empty(given("KEPT")) if given("KEPT") else None
for _ in range(60):
    length = min(random.randint(20, 100 if given("CAPPED") else 64), 64)
    batch = torch.empty(length << 16)
    extra = torch.empty(given("EXTRA")) if given("EXTRA") else None
    torch.empty(length * given("WIDTH", 64) << 16)
    del extra
    torch.optim.step()
"""
)


@pytest.mark.parametrize("shape", [{}, {"CAPPED": 1}, {"SPIKE": 1}], ids=str)
def test_varying_batches_pass_and_hide_nothing_above_the_margin(stand_in, shape):
    stand_in.write("train.py", BATCHES)
    stand_in.variables["STAND_IN_MIB"] = "80000"
    stand_in.watch(0, "--update", **shape)
    for seed in range(1, 4):
        assert "a rise of 257 KiB would fail" in stand_in.watch(0, SEED=seed, **shape)
        stand_in.watch(1, SEED=seed, KEPT=4096, **shape)
        assert stand_in.blamed[2].startswith("average = ")
    stand_in.watch(1, EXTRA=257 << 10, **shape)
    assert stand_in.blamed[2].startswith("extra = ")
    stand_in.watch(1, WIDTH=80, **shape)
    assert stand_in.blamed[2].startswith("torch.empty(length * ")


def test_a_line_that_has_shown_its_cap_gets_only_its_rounding(stand_in):
    stand_in.write("train.py", BATCHES)
    stand_in.watch(0, "--update", CAPPED=1)
    stand_in.watch(1, CAPPED=1, WIDTH=65)


def test_a_few_short_batches_may_come_anywhere(stand_in):
    stand_in.write(
        "train.py",
        HEAD
        + """
lengths = [16] * 45 + [9] * 3
random.shuffle(lengths)
for length in lengths:
    batch = torch.empty(length * MIB)
    torch.empty(8 * length * MIB)
    torch.optim.step()
""",
    )
    stand_in.watch(0, "--update", SEED=3)
    for seed in range(4, 10):
        assert "improved" not in stand_in.watch(0, SEED=seed)


def test_fixed_shapes_get_no_allowance_though_their_steps_differ(stand_in):
    stand_in.write(
        "train.py",
        HEAD
        + """
def forward(more):
    return [torch.empty(width * MIB + more) for width in (2, 4, 8, 16, 8, 4, 2)]
for step in range(60):
    torch.empty((300 if step == 0 else 10) * MIB)
    forward(0)
    if step % 3 == 0:
        forward(given("MORE")), forward(0)
    torch.optim.step()
""",
    )
    stand_in.watch(0, "--update")
    assert "lines that vary" not in stand_in.watch(0)
    stand_in.watch(1, MORE=64 << 10)


def test_a_pools_rounding_is_not_taken_for_varying_batches(stand_in):
    stand_in.write(
        "train.py",
        HEAD
        + """
weights = torch.empty(100 * MIB + given("WIDER"))
for chunk in range(given("CHUNKS")):
    torch.empty(16 * MIB - 512 * chunk)
for step in range(60):
    hidden = torch.empty(40 * MIB + given("LARGER") + (MIB if step == 50 else step % 2 << 19))
    torch.empty(8 * MIB + given("OTHER"))
    del hidden
    torch.optim.step()
""",
    )
    stand_in.watch(0, "--update")
    assert "or of 2.26 MiB at the lines that vary" in stand_in.watch(0)
    stand_in.watch(0, LARGER=1 << 20, OTHER=1 << 20)
    for defect in [{"LARGER": 3 << 19}, {"OTHER": 3 << 19}, {"WIDER": 257 << 10}, {"CHUNKS": 6}]:
        stand_in.watch(1, **defect)


def test_a_batch_of_several_tensors_may_draw_its_few_shapes_in_any_order(stand_in):
    stand_in.write(
        "train.py",
        HEAD
        + """
average = torch.empty(given("KEPT")) if given("KEPT") else None
for step in range(60):
    side = (4, 6, 8)[step % 3 if step < given("MIXED", 60) else 1 + step % 2]
    batch = [torch.empty(size) for size in (side * 4 * MIB, 512)]
    torch.optim.step()
""",
    )
    stand_in.watch(0, "--update")
    stand_in.watch(0, MIXED=30)
    stand_in.watch(1, MIXED=30, KEPT=4096)
    assert stand_in.blamed[2].startswith("average = ")


def test_what_varying_lines_hold_at_the_lowest_moment_may_differ(stand_in):
    stand_in.write(
        "train.py",
        HEAD
        + """
weights = torch.empty(100 * MIB)
average = torch.empty(given("KEPT")) if given("KEPT") else None
for step in range(60):
    hidden = torch.empty(random.randint(given("LEAST", 20), 60) << 10)
    gradients = None
    torch.empty(512)
    gradients = torch.empty(MIB)
    hidden = None
    torch.optim.step()
""",
    )
    stand_in.watch(0, "--update")
    stored = stand_in.result["gauges"]["pooled"]["steady"]
    stand_in.watch(0, LEAST=32)
    assert stand_in.result["gauges"]["pooled"]["steady"] > stored + 4096
    stand_in.watch(1, LEAST=32, KEPT=4096)
    assert stand_in.blamed[2].startswith("average = ")


def test_a_largest_batch_in_the_warm_up_tells_how_far_another_draw_may_go(stand_in):
    stand_in.write(
        "train.py",
        HEAD
        + """
for step in range(60):
    torch.empty((given("LARGEST", 110) if step == 2 else 40 + step * 37 % 61) * MIB)
    torch.optim.step()
""",
    )
    stand_in.watch(0, "--update")
    stand_in.watch(0, LARGEST=135)
    stand_in.watch(1, LARGEST=150)


def test_the_margin_and_the_allowances_are_in_every_report(stand_in):
    stand_in.write("train.py", BATCHES)
    stand_in.watch(0, "--update")
    report = stand_in.watch(0, "--markdown", "r.md", "--html", "r.html", SEED=1)
    margin = re.search(r"peak [\d.]+ MiB; a rise of 257 KiB would fail, or of [\d.]+ MiB", report)
    assert margin[0] in (stand_in.folder / "r.md").read_text()
    assert margin[0] in (stand_in.folder / "r.html").read_text()
    assert stand_in.result["margin"]["rise"] == 257 << 10
    listed = {(each["reason"], each["owner"]) for each in stand_in.result["allowances"]}
    assert {("timing", ""), ("input", "train.py:14"), ("idle", "PyTorch")} <= listed


def test_a_finding_shows_the_stack_that_rose_and_changes_no_line_that_did_not(stand_in):
    stand_in.write(
        "site-packages/fitting.py",
        """
import torch
def make_state():
    return torch.empty(400 << 20)
def gather(size):
    return torch.empty(size)
def layer():
    return torch.empty(20 << 20)
def fit(size):
    state = make_state()
    for _ in range(40):
        gather(size)
        torch.optim.step()
def forward():
    first = layer()
    return torch.empty(20 << 20)
""",
    )
    stand_in.write(
        "train.py",
        HEAD
        + """
import sys
sys.path.append("site-packages")
import fitting
fitting.forward()
fitting.fit(given("LOGITS", 1) * MIB)
""",
    )
    stand_in.watch(0, "--update")
    report = stand_in.watch(1, LOGITS=64)
    stack = stand_in.result["findings"][0]["suspects"][0]["source"]["stack"]
    assert "gather" in [frame["function"] for frame in stack]
    assert "fitting.forward()" not in report


POOL = (
    HEAD
    + """
weights = torch.empty(given("WEIGHTS", 100) * MIB)
for chunk in range(given("CHUNKS")):
    torch.empty(16 * MIB - 512 * chunk)
torch.pin(given("PINNED", 8) * MIB)
for step in range(40):
    hidden = torch.empty(20 * MIB - 512 * step * given("LEAK"))
    del hidden
    torch.optim.step()
"""
)


def test_a_pool_that_keeps_growing_fails_at_its_line_and_can_only_be_debt(stand_in):
    stand_in.write("train.py", POOL)
    stand_in.watch(0, "--update")
    assert "PyTorch's pool grows 19.9" in stand_in.watch(1, LEAK=1)
    assert stand_in.blamed[::2] == (
        "growth",
        'hidden = torch.empty(20 * MIB - 512 * step * given("LEAK"))',
    )
    stand_in.watch(1, "--update", LEAK=1)
    stand_in.watch(0, "--update", "--accept-debt", LEAK=1)
    assert "debt: growth" in stand_in.watch(0, LEAK=1)


@pytest.mark.parametrize(("weights", "allowed"), [(100, 4), (1000, 12)])
def test_a_pool_may_hold_64_mib_or_a_fifth_more(stand_in, weights, allowed):
    stand_in.write("train.py", POOL)
    stand_in.watch(0, "--update", WEIGHTS=weights)
    assert "allowed: idle memory +" in stand_in.watch(0, WEIGHTS=weights, CHUNKS=allowed)
    assert "beyond its live blocks" in stand_in.watch(1, WEIGHTS=weights, CHUNKS=allowed + 1)
    assert stand_in.blamed[2].startswith("torch.empty(16 * MIB")


def test_a_line_that_fills_the_pool_in_two_ways_is_named_once(stand_in):
    stand_in.write("site-packages/layers.py", "import torch\ndef run(size): torch.empty(size)")
    stand_in.write(
        "train.py",
        HEAD
        + """
import sys; sys.path.append("site-packages")
import layers
for chunk in range(1 + given("CHUNKS")):
    torch.empty(16 * MIB - 512 * chunk), layers.run(8 * MIB - 512 * chunk)
for step in range(40):
    torch.empty(MIB)
    torch.optim.step()
""",
    )
    stand_in.watch(0, "--update")
    assert stand_in.watch(1, CHUNKS=4).count("took") == 1
    assert stand_in.result["findings"][0]["suspects"][0]["detail"] == "took 119.99 MiB"


def test_so_may_the_cache_of_pinned_blocks(stand_in):
    stand_in.write("train.py", POOL)
    stand_in.watch(0, "--update")
    stand_in.watch(0, PINNED=72)
    assert "the cache of pinned blocks" in stand_in.watch(1, PINNED=73)
    assert stand_in.blamed[2].startswith("torch.pin(")


def test_buckets_that_stay_are_gated(stand_in):
    stand_in.write(
        "train.py",
        HEAD
        + """
from torch.nn.parallel.distributed import DistributedDataParallel
model = DistributedDataParallel(given("BUCKETS", 32) * MIB)
for _ in range(40):
    torch.empty(64 * MIB)
    torch.optim.step()
""",
    )
    stand_in.watch(0, "--update")
    stand_in.watch(0)
    stand_in.watch(1, BUCKETS=33)
    assert stand_in.blamed[2].startswith("model = ")


def test_a_released_result_with_net_figures_opens_and_is_stored(stand_in):
    released = Path(__file__).parent / "released"
    stand_in.write("train.py", (released / "train.py").read_text())
    [old] = json.loads((released / "result.json").read_text())["cases"]
    command = [sys.executable, "-m", "vramledger"]
    stand_in.run(1, *command, "report", released / "result.json", "--json", "result.json")
    new = stand_in.result
    assert new["findings"] == old["findings"]
    for gauge, net in old["net"]["gauges"].items():
        figures = new["gauges"][gauge]
        assert figures["peak"] == old["gauges"][gauge]["peak"]
        assert figures.get("gated_peak", figures["peak"]) == net["peak"]
        assert (figures["steady"], figures["left"]) == (net["steady"], net["left"])
    stand_in.run(0, *command, "update", "--from", released / "result.json", "--accept-debt")
    stand_in.watch(0, SEED=1)
    stand_in.watch(1, EDITS="larger")
