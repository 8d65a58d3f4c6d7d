import sys

import pytest

from vramledger._sizes import as_bytes


def test_steps_ranges_and_counts_reach_exec_and_do_nothing_without_it(stand_in):
    stand_in.write(
        "train.py",
        """
import torch, vramledger
state = torch.empty(4096)
vramledger.count("state", "4KiB")
for _ in range(12):
    with vramledger.step():
        for _ in range(3):
            with vramledger.range("forward"):
                torch.empty(1024)
            torch.optim.step()
""",
    )
    assert stand_in.run(0, sys.executable, "train.py") == ""
    stand_in.watch(0, "--update")
    assert (stand_in.result["steps"], stand_in.result["counted"]) == (12, 4096)
    peaks = {each["path"]: each["gauges"]["pooled"]["peak"] for each in stand_in.result["ranges"]}
    assert peaks == {"step": 1024, "step/forward": 1024}


ASSERTIONS = """
import cupy, jax, pytest, torch, vramledger

before = [torch.empty(512), cupy.ndarray(512), jax.numpy.ones(512)]

@pytest.mark.parametrize("make", [torch.matmul, cupy.ndarray, jax.numpy.ones])
def test_leak(make):
    with vramledger.no_leak():
        cycle = [make(4096)]
        cycle.append(cycle)
        del cycle
    with vramledger.no_leak(allowed="4KiB"):
        allowed = make(4096)
    with pytest.raises(vramledger.MemoryCheckFailed, match=r"(?s)4 KiB of GPU.*kept = make"):
        with vramledger.no_leak():
            kept = make(4096)

@pytest.mark.parametrize("make", [torch.empty, cupy.ndarray, jax.numpy.ones])
def test_peak(make):
    with vramledger.peak_at_most("8KiB"):
        make(8192)
    with pytest.raises(vramledger.MemoryCheckFailed, match=r"(?s)512 B over.*make.8704"):
        with vramledger.peak_at_most("8KiB"):
            make(8704)

def test_an_error_of_its_own_passes_through():
    with pytest.raises(KeyError), vramledger.no_leak():
        raise KeyError(torch.empty(512))
"""


def test_the_assertions_hold_or_name_the_line(stand_in):
    stand_in.write("test_it.py", ASSERTIONS)
    assert "7 passed" in stand_in.pytest(0)
    assert "7 passed" in stand_in.exec(
        0, sys.executable, "-m", "pytest", flags=["--update", "--no-step"]
    )


def test_with_no_gpu_an_assertion_skips_its_test(project):
    project.write("test_it.py", "import vramledger\n@vramledger.no_leak()\ndef test_it(): pass\n")
    report = project.pytest(0, CUDA_VISIBLE_DEVICES="")
    assert "1 skipped" in report
    assert "GPU memory cannot be measured" in report


def test_sizes():
    assert [as_bytes(size) for size in (7, "7 B", "2kB", "1.5 MiB")] == [7, 7, 2000, 3 << 19]
    for wrong in (-1, True, "", "2 mb", "1e99", 1 << 60):
        with pytest.raises(ValueError, match="is no size"):
            as_bytes(wrong)
