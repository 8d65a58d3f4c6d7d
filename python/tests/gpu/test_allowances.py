"""What real frameworks may vary by, and what they may not, with no flags."""

import importlib.util
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

WORKLOADS = Path(__file__).parent / "noisy_workloads.py"


def stored_command(project, package, kind):
    if importlib.util.find_spec(package) is None:
        pytest.skip(f"{package} is not installed")
    project.exec(0, sys.executable, WORKLOADS, kind, flags=["--update"])
    return sys.executable, WORKLOADS, kind


@pytest.mark.parametrize(
    ("package", "kind", "has_a_defect"),
    [
        ("torch", "gan", True),
        ("transformers", "trainer", True),
        ("torch_geometric", "graph_batches", False),
    ],
)
def test_other_seeds_pass_and_a_batch_an_eighth_larger_fails(project, package, kind, has_a_defect):
    command = stored_command(project, package, kind)

    def run_with(seed):
        return project.exec(0, *command, result=f"{seed}.json", SEED=seed)

    with ThreadPoolExecutor(3) as threads:
        assert all("would fail" in report for report in threads.map(run_with, range(1, 6)))
    if has_a_defect:
        assert "pooled peaks at" in project.exec(1, *command, DEFECT=1)


@pytest.mark.parametrize(
    ("kind", "line"),
    [("side_stream", "part.record_stream(side)"), ("captured_graphs", "with torch.cuda.graph(")],
)
def test_a_pool_that_holds_more_fails_at_the_line_behind_it(project, kind, line):
    command = stored_command(project, "torch", kind)
    project.exec(0, *command)
    assert "PyTorch's pool" in project.exec(1, *command, DEFECT=1)
    assert project.blamed[2].startswith(line)
