"""Roles and keepers, in the real frameworks."""

import importlib.util
import json
import sys
from pathlib import Path

import pytest

PROGRAMS = Path(__file__).parent / "explained.py"
MIB = 1 << 20


def profile(project, package, kind):
    if importlib.util.find_spec(package) is None:
        pytest.skip(f"{package} is not installed")
    return project.profile(0, sys.executable, PROGRAMS, kind, flags=["--html", "page.html"])


@pytest.mark.parametrize(
    "kind", ["adam", "large_batches", "compiled", "fsdp", "fully_shard", "trainer"]
)
def test_roles_are_what_pytorchs_own_tensors_add_up_to(project, kind):
    screen = profile(project, "transformers" if kind == "trainer" else "torch", kind)
    truth = json.loads((project.folder / "truth.json").read_text())
    explained = project.result["explanation"]
    roles = {each["role"]: each for each in explained["roles"]}
    assert sum(each["bytes"] for each in roles.values()) == explained["peak"] == truth["peak"]
    # With small batches the peak is in the optimizer's step, when all three are whole.
    figure = "most" if kind in ("large_batches", "trainer") else "bytes"
    for role in ("parameters", "gradients", "optimizer"):
        size, blocks = truth[role]
        print(kind, role, roles[role], size)
        assert size <= roles[role][figure] <= size + min(blocks * MIB, size // 10), role
    assert roles["workspaces"]["bytes"] > 0
    assert "piles" not in screen
    assert "allocates a new array" not in screen
    assert ("transformers/" in screen) == (kind == "trainer")


def test_a_convolutions_scratch_is_a_workspace(project):
    profile(project, "torch", "convolution")
    roles = {each["role"]: each["bytes"] for each in project.result["explanation"]["roles"]}
    assert roles["workspaces"] > MIB
    assert roles["parameters"] >= 256 * 256 * 49 * 4


def test_what_waits_for_the_collector_leaves_out_the_lines_workspace(project):
    profile(project, "torch", "cycles")
    savings = project.result["explanation"]["savings"]
    assert [each["bytes"] for each in savings if each["kind"] == "collector"] == [40 * MIB // 2]


@pytest.mark.parametrize(
    ("package", "kind", "more"),
    [
        ("torch", "graph", ", through its autograd graph"),
        ("torch", "view", ": a view of 2 KiB keeps the whole 512 KiB"),
        ("cupy", "cupy_rows", ": a view of 2 KiB keeps the whole 512 KiB"),
        ("jax", "jax_arrays", ""),
        ("numba", "numba_arrays", ""),
    ],
)
def test_a_pile_has_its_keeper(project, package, kind, more):
    assert f"kept by kept[...], a list in explained.py{more}\n" in profile(project, package, kind)
