import json
import re

import pytest

SUITE = """
import os, unittest
import cupy, jax, pytest, torch

EDITS = os.environ.get("EDITS", "")
KEPT = []
MIB = 1 << 20

@pytest.fixture(scope="session")
def model():
    weights = torch.empty(4 * MIB)
    yield weights
    torch.empty(100 * MIB)

@pytest.fixture
def batch():
    return torch.empty(MIB)

@pytest.mark.parametrize("run", [1, 2])
def test_training(model, batch, run):
    torch.matmul(MIB)
    model.grad = model.grad or torch.autograd.backward(4 * MIB)

@pytest.mark.parametrize("make", [torch.empty, cupy.ndarray, jax.numpy.ones], ids="tcj")
def test_leak(make):
    result = make(512)
    KEPT.append(result if "leak" in EDITS else None)

def test_peak():
    scratch = torch.matmul((12 if "peak" in EDITS else 10) * MIB)

def test_first_import():
    import tables

def test_on_the_host():
    pass

class TestInstance:
    def test_attribute(self):
        self.data = torch.empty(512)

class Case(unittest.TestCase):
    def setUp(self):
        self.data = torch.empty(512)

    def test_case(self):
        self.assertTrue(self.data)

if "new" in EDITS:
    def test_new():
        torch.matmul(500 * MIB)
"""
REVERSE = """
import os
def pytest_collection_modifyitems(items):
    items[:] = items[:: int(os.environ.get("DIRECTION", 1))]
"""


def failures_in(report):
    return set(re.findall(r"^(?:FAILED|ERROR) test_it.py::(\S+)", report, re.MULTILINE))


@pytest.fixture
def suite(stand_in):
    stand_in.write("test_it.py", SUITE)
    stand_in.write("tables.py", "import torch\ntable = torch.empty(512)\n")
    stand_in.write("conftest.py", REVERSE)
    return stand_in


def test_verdicts_are_the_same_in_any_order_and_under_xdist(suite):
    assert "measured 8 tests" in suite.pytest(0, "--vramledger-update")
    for arguments, direction in [([], 1), ([], -1), (["-n2"], 1)]:
        suite.pytest(0, "--vramledger-strict", *arguments, DIRECTION=direction)
        report = suite.pytest(1, "--vramledger", *arguments, DIRECTION=direction, EDITS="leak peak")
        assert failures_in(report) == {"test_leak[t]", "test_leak[c]", "test_leak[j]", "test_peak"}
        assert "4 failed, 6 passed" in report
        assert re.search(r"test_it.py:26 +1 block live, 512 B +result = make\(512\)", report)
        assert re.search(
            r"peaks at 12 MiB \(baseline 10 MiB.*\n.*test_it.py:30 .*scratch =", report
        )


def test_a_new_test_fails_no_other(suite):
    suite.pytest(0, "--vramledger-update", "-n2")
    report = suite.pytest(1, "--vramledger", EDITS="new", DIRECTION=-1)
    assert failures_in(report) == set()
    assert "no baseline for 1 test" in report
    assert "  test_it.py::test_new" in report


def test_a_suite_that_never_stored_a_baseline_is_checked_for_leaks_alone(suite):
    assert "so only leaks were checked" in suite.pytest(0, "--vramledger")
    suite.pytest(1, "--vramledger-strict")


def test_baselines_are_found_from_any_folder_and_root(stand_in):
    stand_in.write(
        "tests/test_it.py",
        "import os, torch\ndef test_it(): torch.empty(int(os.environ.get('MIB', 1)) << 20)\n",
    )
    for folder in ("baselines", "tests/gpu"):
        flag = ["--vramledger-baselines", folder]
        stand_in.pytest(0, "--vramledger-update", *flag, "tests")
        stand_in.pytest(0, "--vramledger-strict", *flag, "tests")
        assert "peaks at 9 MiB" in stand_in.pytest(1, "--vramledger", *flag, "tests", MIB=9)
    stand_in.folder /= "tests"
    stand_in.pytest(0, "--vramledger-strict")
    assert "peaks at 9 MiB" in stand_in.pytest(1, "--vramledger", MIB=9)


@pytest.mark.parametrize(
    ("obstacle", "why"),
    [
        ({"STAND_IN_MIG": 1}, "no baseline for 1 test"),
        ({"STAND_IN_FAULT": "rival_tool"}, "not measured"),
        ({"STAND_IN_FAULT": "no_start", "ELSEWHERE": 1}, "the driver does not start"),
        ({"ELSEWHERE": 1}, "took GPU memory in the baseline, and none now"),
    ],
)
def test_what_was_not_compared_fails_the_run(stand_in, obstacle, why):
    stand_in.write(
        "test_it.py",
        "import os, torch\ndef test_it(): 'ELSEWHERE' in os.environ or torch.empty(512)\n",
    )
    stand_in.pytest(0, "--vramledger-update")
    assert why in stand_in.pytest(1, "--vramledger", **obstacle)


def test_an_update_stores_no_leak_and_touches_no_other_baseline(suite):
    suite.pytest(1, "--vramledger-update", "-k", "leak or peak", EDITS="leak")
    stored = [file.name for file in suite.folder.glob("baselines/*/*")]
    assert stored == ["test_it.py%3A%3Atest_peak.json"]

    next(suite.folder.glob("baselines/*/*")).write_text("{")
    report = suite.pytest(1, "--vramledger")
    assert failures_in(report) == {"test_peak"}
    assert "test_peak.json: parse error at line 1" in report


def test_an_update_leaves_the_baseline_of_a_program_alone(suite):
    suite.pytest(0, "--vramledger-update", "-k", "test_peak")
    [file] = suite.folder.glob("baselines/*/*")
    suite.pytest(0, "--vramledger-update", "-k", "test_peak")

    stored = json.loads(file.read_text())
    assert stored.pop("scope")
    stored["invocation"] = {"program": "python", "arguments": [], "suppressions": [], "inputs": []}
    of_a_program = json.dumps(stored)
    file.write_text(of_a_program)
    report = suite.pytest(1, "--vramledger-update", "-k", "test_peak")
    assert "of the same name would share it" in report
    assert file.read_text() == of_a_program


def test_markers_set_a_limit_or_allow_a_leak(stand_in):
    stand_in.write(
        "test_it.py",
        """
import pytest, torch
KEPT = []
def case(name, **marker):
    return pytest.param(marks=pytest.mark.vramledger(**marker), id=name, *[1024])

@pytest.mark.parametrize("size", [case("within", limit="1KiB"), case("over", limit=1023),
                                  case("no size", limit="lots"), case("no key", limits=1)])
def test_limit(size):
    torch.matmul(size)

@pytest.mark.parametrize("size", [case("any", allow_leak=True), case("within", allow_leak=1024),
                                  case("over", allow_leak="512B"), case("none", allow_leak=False)])
def test_leak(size):
    KEPT.append(torch.empty(size))

@pytest.mark.xfail
def test_that_fails_by_itself():
    assert not torch.empty(512)
""",
    )
    report = stand_in.pytest(1, "--vramledger", "--strict-markers")
    wrong = {"test_limit[over]", "test_limit[no", "test_leak[over]", "test_leak[none]"}
    assert failures_in(report) == wrong
    assert "5 failed, 3 passed, 1 xfailed" in report
    assert "the marker vramledger is wrong: 'lots' is no size" in report
    assert "8 passed" in stand_in.pytest(0, "--strict-markers")


def test_a_pool_that_cannot_be_seen_is_not_measured(suite):
    folders = suite.variables["LD_LIBRARY_PATH"].split(":")
    suite.variables["LD_LIBRARY_PATH"] = ":".join([f"{folders[1]}/unknown", *folders])
    report = suite.pytest(1, "--vramledger", "-k", "peak or training or attribute")
    assert "4 tests not measured: " in report
    assert "the blocks of PyTorch's pool cannot be seen" in report
    assert "4 passed" in report


def test_with_no_gpu_it_says_that_nothing_was_measured(project):
    project.write("test_it.py", "def test_it(): pass\n")
    for mode, code in [("--vramledger", 0), ("--vramledger-strict", 1), ("--vramledger-update", 1)]:
        report = project.pytest(code, mode, CUDA_VISIBLE_DEVICES="")
        assert "nothing was measured: there is no GPU" in report
    assert "nothing was measured" not in project.pytest(0)
