"""The first day of a suite that already has tests, and leaks."""

import re

import pytest
from test_plugin import REVERSE, failures_in

SUITE = """
import os, pytest, torch

EDITS = os.environ.get("EDITS", "")
KEPT = []
MIB = 1 << 20

@pytest.fixture(scope="module")
def model():
    return torch.empty(3300 * MIB)

def test_large(model):
    torch.empty(64 * MIB)

def test_small():
    torch.empty(MIB)
    KEPT.append(torch.empty(512) if "spreads" in EDITS else None)

def test_leaks():
    torch.empty(8 * MIB)
    for _ in range(3 if "grows" in EDITS else 0 if "mended" in EDITS else 2):
        KEPT.append(torch.empty(1024))
    if "another" in EDITS:
        KEPT.append(torch.empty(512))

@pytest.mark.vramledger(limit="2MiB")
def test_limited():
    KEPT.append(torch.empty(1024 if "grows" in EDITS else 512))

if "new" in EDITS:
    def test_new():
        result = torch.empty(MIB)
        KEPT.append(result if "careless" in EDITS else None)
"""


@pytest.fixture
def suite(stand_in):
    stand_in.write("test_it.py", SUITE)
    stand_in.write("conftest.py", REVERSE)
    return stand_in


@pytest.mark.parametrize("arguments", [[], ["-n2"]])
def test_the_summary_lists_peaks_cards_and_leaks(suite, arguments):
    report = suite.pytest(1, "--vramledger", *arguments)
    assert re.search(
        r"3.22 GiB +3.71 GiB +8 GB  test_it.py::fixture model\n"
        r" +64 MiB +3.77 GiB +8 GB  test_it.py::test_large\n"
        r" +8 MiB .* test_it.py::test_leaks\n"
        r" +1 MiB .* test_it.py::test_small\n",
        report,
    )
    assert re.search(r"  test_it.py::test_leaks\n.*test_it.py:22 +2 blocks live, 2 KiB", report)
    assert "with the leaks as debt: --vramledger-accept-debt" in report


def test_debt_is_each_tests_own_and_must_not_grow(suite):
    suite.pytest(0, "--vramledger-accept-debt")
    report = suite.pytest(0, "--vramledger-strict", DIRECTION=-1)
    assert "a leak is accepted in 2 tests" in report
    assert "fits" not in report
    for edits, failing in [
        ("grows", {"test_leaks", "test_limited"}),
        ("spreads", {"test_small"}),
        ("another", {"test_leaks"}),
    ]:
        assert failures_in(suite.pytest(1, "--vramledger", EDITS=edits)) == failing


def test_a_plain_update_keeps_debt_or_drops_it_and_never_raises_it(suite):
    suite.pytest(0, "--vramledger-accept-debt")
    suite.pytest(1, "--vramledger-update", EDITS="grows")
    assert "accepted in 2 tests" in suite.pytest(0, "--vramledger-update")
    assert "accepted in 1 test" in suite.pytest(0, "--vramledger-update", EDITS="mended")
    assert failures_in(suite.pytest(1, "--vramledger")) == {"test_leaks"}


def test_a_new_test_passes_only_if_asked_and_only_without_a_leak(suite):
    allowing = ["--vramledger-strict", "--vramledger-allow-new"]
    suite.pytest(1, *allowing, "-k", "small")
    suite.pytest(0, "--vramledger-accept-debt")
    suite.pytest(0, *allowing, EDITS="new")
    assert failures_in(suite.pytest(1, *allowing, EDITS="new careless")) == {"test_new"}


FIRST_USES = """
import os, pytest, torch

KEPT = []

@pytest.mark.parametrize("run", [1, 2])
def test_rnn(run):
    output = torch.lstm(1 << 20)
    KEPT.append(output if "LEAK" in os.environ else None)

@pytest.mark.parametrize("run", [1, 2])
def test_graph(run):
    torch.cuda.CUDAGraph().capture_begin()
    output = torch.empty(512)
    KEPT.append(output if "LEAK" in os.environ else None)
"""


def test_the_random_states_of_rnns_and_graphs_are_no_leak_but_their_outputs_are(suite):
    suite.write("test_it.py", FIRST_USES)
    suite.pytest(0, "--vramledger-update")
    suite.pytest(0, "--vramledger-strict", DIRECTION=-1)
    assert len(failures_in(suite.pytest(1, "--vramledger", LEAK=1))) == 4
