"""The package loads beside any libstdc++, and says one sentence where it cannot load."""

import re
import shutil
import sys
from pathlib import Path

import pytest

import vramledger

LIBRARY = "lib/libvramledger.so.1"
WATCHER = "lib/libvramledger_watch.so"
ASSERTIONS = "lib/libvramledger_assert.so"
PROGRAM = "bin/vramledger"
PREFIX = Path(vramledger.__file__).parent / "_prefix"

needs_toolkit = pytest.mark.skipif(not (PREFIX / WATCHER).exists(), reason="built without CUDA")
ALL_LIBRARIES = [LIBRARY, *(pytest.param(f, marks=needs_toolkit) for f in (WATCHER, ASSERTIONS))]


def copy_package(project):
    """Commands in the project's folder import this copy."""
    shutil.copytree(PREFIX.parent, project.folder / "vramledger")
    return project.folder / "vramledger/_prefix"


def needing_newer_glibc(project, name):
    """As if that file had been built on a newer system."""
    file = copy_package(project) / name
    file.write_bytes(re.sub(rb"GLIBC_2\.(\d\d)\0", b"GLIBC_9.\\1\0", file.read_bytes()))


def assert_one_sentence(output, name):
    [sentence] = output.splitlines()
    assert re.fullmatch(
        rf"vramledger cannot load .*{name}.*, so install its release .*\.", sentence
    )


def test_nothing_needs_the_libstdcxx_of_the_environment(project):
    project.write("old/empty.c", "")
    project.run(0, "cc", "-shared", "old/empty.c", "-o", "old/libstdc++.so.6")
    load = "import ctypes, sys; [ctypes.CDLL(file) for file in sys.argv[1:]]"
    libraries = [PREFIX / LIBRARY, *PREFIX.glob("lib/libvramledger_*.so")]
    assert project.run(0, sys.executable, "-c", load, *libraries, LD_LIBRARY_PATH="old") == ""
    version = project.run(0, sys.executable, "-m", "vramledger", "--version", LD_LIBRARY_PATH="old")
    assert version.startswith("vramledger ")


def test_a_program_that_only_marks_runs_on(project):
    needing_newer_glibc(project, LIBRARY)
    assert project.run(0, sys.executable, "-c", "import vramledger") == ""
    project.write(
        "train.py",
        """
import vramledger
vramledger.count("state", 512)
for step in range(3):
    with vramledger.step(), vramledger.range("forward"):
        open("last", "w").write(str(step))
""",
    )
    output = project.run(0, sys.executable, "train.py")
    assert_one_sentence(output, LIBRARY)
    assert "GLIBC_9." in output
    assert (project.folder / "last").read_text() == "2"


@pytest.mark.parametrize("name", ALL_LIBRARIES)
def test_an_assertion_ends_a_script(project, name):
    needing_newer_glibc(project, name)
    script = "import vramledger\nwith vramledger.no_leak(): print('unchecked')"
    assert_one_sentence(project.run(2, sys.executable, "-c", script), name)


def test_pytest_fails_only_the_tests_that_assert(project):
    needing_newer_glibc(project, LIBRARY)
    project.write("test_plain.py", "def test_plain(): pass")
    assert "cannot load" not in project.pytest(0, "test_plain.py")
    project.write("test_it.py", "import vramledger\n@vramledger.no_leak()\ndef test_it(): pass")
    output = project.pytest(1, "test_plain.py", "test_it.py")
    assert "1 failed, 1 passed" in output
    assert_one_sentence(re.search(r"_ test_it _+\n(.*?)\n=", output, re.DOTALL)[1], LIBRARY)


@pytest.mark.parametrize("name", ALL_LIBRARIES)
def test_pytest_refuses_to_measure(project, name):
    needing_newer_glibc(project, name)
    project.write("test_plain.py", "def test_plain(): pass")
    output = project.pytest(pytest.ExitCode.USAGE_ERROR, "--vramledger", "test_plain.py")
    assert_one_sentence(output.strip().removeprefix("ERROR: "), name)


def test_the_command_gives_no_verdict(project):
    needing_newer_glibc(project, PROGRAM)
    command = [sys.executable, "-m", "vramledger", "run"]
    assert_one_sentence(project.run(2, *command), PROGRAM)
    (project.folder / "vramledger/_prefix" / PROGRAM).unlink()
    assert_one_sentence(project.run(2, *command), PROGRAM)


def test_the_hooks_let_the_program_run_and_it_does_not_pass(stand_in):
    needing_newer_glibc(stand_in, WATCHER)
    stand_in.write(
        "train.py",
        "import cupy, jax, torch\n"
        "kept = [torch.empty(512), cupy.ndarray(512), jax.numpy.ones(512)]\n"
        "torch.optim.step()\n"
        "print('trained')\n",
    )
    output = stand_in.watch(3)
    assert "trained" in output and "Traceback" not in output
    assert_one_sentence("\n".join(re.findall(".*cannot load.*", output)), WATCHER)
