"""What keeps a pile alive. ci/python runs these on every CPython that the watcher reads."""

import os
import sys

import pytest

PYTHONS = os.environ.get("VRAMLEDGER_PYTHONS", sys.executable).split()
# Each line that allocates has one keeper, which its comment gives.
KEEPERS = """\
import collections, ctypes, functools, gc, logging, torch
from torch import empty

gc.disable()
losses, errors, history, graph, logging.stash = [], [], {"<b>": []}, None, []
logging.Logger.all = []

class Loud:
    def __init__(self): self.recent = collections.deque()
    def __getattr__(self, name): raise SystemExit("its code has run")
    def __repr__(self): raise SystemExit("its code has run")

class State:
    def __init__(self, out): self.out, self.callback = out, self.report
    def report(self): pass

def make_hook():
    seen = []
    def hook(out): seen.append(out)
    return hook

@functools.lru_cache(maxsize=None)
def scale(x): return 1

def validate(diff): raise ValueError

def main():
    global graph
    views, log, hook, meter = [], [], make_hook(), Loud()
    for step in range(40):
        losses.append(empty(512))  # losses[...], a list in train.py
        history["<b>"].append(empty(512))  # history['<b>'][...], a list in train.py
        meter.recent.append(empty(512))  # meter.recent[...], a deque in main (train.py)
        hook(empty(512))  # hook in main (train.py), through the closure of HOOK (train.py:19), which holds seen[...], a list
        scale(empty(512))  # scale, an lru_cache in train.py
        try: validate(empty(512))  # errors[...], a list in train.py, through a traceback of validate (train.py:25), which holds diff
        except ValueError as error: errors.append(error.with_traceback(error.__traceback__.tb_next))
        graph = torch.saving(empty(4096), graph)  # graph, a tensor in train.py, through its autograd graph
        views.append(empty(8192).first(64))  # views[...], a list in main (train.py): a view of 64 B keeps the whole 8 KiB
        State(torch.matmul(65536))  # a cycle that waits for the collector: State.callback.__self__ leads back to the State of train.py
        logging.stash.append(empty(512))  # stash[...], a list in logging
        logging.Logger.all.append(empty(512))  # Logger.all[...], a list in logging
        log += [empty(512), *range(500)]  # log[...], a list in main (train.py)
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(empty(512)))  #
        torch.optim.step()

main()
"""  # noqa: E501


def keepers_in(result):
    sources = [block["source"] for block in result["blocks"] if block["gauge"] == "pooled"]
    return {source["line"]: source.get("kept_by", "") for source in sources}


@pytest.mark.parametrize("python", PYTHONS)
def test_each_pile_has_its_keeper_or_none(stand_in, python):
    stand_in.write("train.py", KEEPERS)
    screen = stand_in.profile(0, python, "train.py", flags=["--html", "page.html"])
    found = keepers_in(stand_in.result)
    found = {line: text.replace("make_hook.hook", "hook") for line, text in found.items()}
    assert found == {
        number: line.partition("  #")[2].strip().replace("HOOK", "hook")
        for number, line in enumerate(KEEPERS.splitlines(), 1)
        if "  #" in line
    }
    assert "could save 2.5 MiB: blocks of train.py:40 wait for Python's collector" in screen
    assert "\n          kept by a cycle that waits" in screen
    assert "<b>']" not in (stand_in.folder / "page.html").read_text()


def test_a_failure_names_the_keeper_in_each_report(stand_in):
    stand_in.write(
        "train.py",
        "import os, torch\nkept = []\nfor step in range(40):\n    out = torch.empty(4096)\n"
        "    kept.append(out if os.environ.get('KEEP') else 0)\n    torch.optim.step()\n",
    )
    stand_in.watch(0, "--update")
    screen = stand_in.watch(1, "--markdown", "r.md", "--html", "r.html", KEEP=1)
    for report in (screen, *((stand_in.folder / name).read_text() for name in ("r.md", "r.html"))):
        assert "kept by kept[...], a list in train.py" in report.replace("\\", "")


UNDISTURBED = """\
import gc, sys, torch, weakref
from _vramledger_hooks import keepers
searches, search = [], keepers.report
keepers.report = lambda *arguments: searches.append(search(*arguments))
torch.empty(512)
gc.collect()
gc.set_threshold(50_000)
gc.callbacks.append(lambda *_: print("collected"))
interval, kept = sys.getswitchinterval(), []

def train(keeps):
    arguments = locals()
    for step in range(40):
        out = torch.empty(4096)
        scratch = torch.empty(8192)
        seen = weakref.ref(scratch)
        kept.append(out if keeps else None)
        torch.optim.step()
        del scratch
        assert seen() is None
    assert list(arguments) == ["keeps"]

train("keeps" in sys.argv)
gc.callbacks.clear()
print(len(searches), "searches,", gc.collect(), "garbage")
assert gc.isenabled() and sys.getswitchinterval() == interval
"""


@pytest.mark.parametrize("python", PYTHONS)
def test_a_search_needs_a_pile_and_leaves_no_trace(stand_in, python):
    stand_in.write("train.py", UNDISTURBED)
    screen = stand_in.profile(0, python, "train.py", "keeps")
    assert screen.startswith("2 searches, 0 garbage\n")
    assert "kept by kept[...]" in screen
    if python == PYTHONS[0]:
        assert stand_in.profile(0, python, "train.py").startswith("0 searches")


def test_what_a_signals_handler_raises_in_a_search_reaches_the_program(stand_in):
    stand_in.write(
        "train.py",
        """\
import signal, sys, torch
def stop(*_): raise TimeoutError
def ring(frame, event, _):
    if frame.f_code.co_name == "_search_forwards": signal.raise_signal(signal.SIGALRM)
signal.signal(signal.SIGALRM, stop)
sys.setprofile(ring)
kept = [torch.empty(512) for _ in range(40)]
""",
    )
    assert "TimeoutError" in stand_in.profile(1, sys.executable, "train.py")
