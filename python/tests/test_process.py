"""A watched Python process does what it would have done."""

import sys

import pytest

SHOW = """\
import sys, sitecustomize, torch.optim.optimizer as hooked
print(sitecustomize.__file__, sys.path, type(hooked.__loader__), type(hooked.__spec__.loader))
"""


def test_the_users_sitecustomize_runs_and_the_path_is_theirs(stand_in):
    stand_in.write("own/sitecustomize.py", "print('own: customised')\n")
    stand_in.write("train.py", SHOW + "import torch\ntorch.empty(512)\n")
    stand_in.variables["PYTHONPATH"] += f":{stand_in.folder}/own"
    plain = stand_in.run(0, sys.executable, "train.py").splitlines()
    watched = stand_in.watch(0, "--update").splitlines()
    assert plain[0] == "own: customised"
    assert plain[1] in watched
    assert plain[0] in watched


def test_no_sitecustomize_is_no_error(stand_in):
    stand_in.write("train.py", "import torch\ntorch.empty(512)\n")
    assert "sitecustomize" not in stand_in.watch(0, "--update")


def test_a_preloaded_tool_still_hears_of_every_block(stand_in):
    stand_in.write(
        "tool.c",
        "#include <stdio.h>\n"
        "void _ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE(void* block, long change) {\n"
        '  if (block) printf("tool: %ld\\n", change);\n'
        "}\n",
    )
    stand_in.run(0, "cc", "-shared", "-fPIC", "tool.c", "-o", "tool.so")
    stand_in.write("train.py", "import torch\ntorch.empty(512)\n")
    assert "tool: 512\ntool: -512\n" in stand_in.watch(0, "--update", LD_PRELOAD="./tool.so")
    assert stand_in.result["gauges"]["pooled"]["peak"] == 512


WORKERS = """\
import multiprocessing, os, sys, time, torch

def work(ready):
    kept = []
    for _ in range(40):
        kept.append(torch.empty(512) if os.environ.get("LEAK") else torch.empty(512) and None)
    ready.set()
    time.sleep(60 if os.environ["END"] == "terminate" else 0)

def load(tensors):
    tensors.clear()

if __name__ == "__main__":
    context = multiprocessing.get_context(os.environ["START"])
    ready = context.Event()
    worker = context.Process(target=work, args=[ready])
    worker.start()
    ready.wait()
    if os.environ["END"] == "terminate":
        worker.terminate()
    worker.join()
    loader = multiprocessing.get_context("fork").Process(target=load, args=[[torch.empty(512)]])
    loader.start()
    loader.join()
"""


@pytest.mark.parametrize(("start", "end"), [("fork", "return"), ("spawn", "terminate")])
def test_workers_are_judged_however_they_end(stand_in, start, end):
    stand_in.write("train.py", WORKERS)
    stand_in.watch(0, "--update", START=start, END=end)
    assert "2 passed" in stand_in.watch(0, "--strict", START=start, END=end)
    assert "pooled grows 512 B" in stand_in.watch(1, START=start, END=end, LEAK=1)


@pytest.mark.parametrize("activity", ["CPU", "CUDA"])
def test_a_profiler_is_told_of_if_it_wants_cuda_events(stand_in, activity):
    stand_in.write(
        "train.py",
        f"import torch\ntorch.autograd.profiler.profile({activity!r})\ntorch.empty(512)\n",
    )
    report = stand_in.watch(0, "--update")
    assert "prepared" in report
    assert ("torch.profiler got no CUDA events" in report) == (activity == "CUDA")


def test_a_hook_that_does_not_fit_its_framework_changes_nothing(stand_in):
    stand_in.write("own/numba/__init__.py", "")
    stand_in.write("own/numba/cuda/cudadrv/driver.py", "print('another numba')\n")
    stand_in.write("train.py", "import numba.cuda.cudadrv.driver, torch\ntorch.empty(512)\n")
    stand_in.variables["PYTHONPATH"] += ":own"
    assert stand_in.watch(0, "--update").count("another numba") == 1
