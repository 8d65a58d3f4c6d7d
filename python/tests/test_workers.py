"""Workers that die, run out of memory or newly take a context, and what they hold together."""

import pytest

WORKERS = """\
import multiprocessing, os, signal, time, torch
EDITS = os.environ.get("EDITS", "")
fork = multiprocessing.get_context("fork")
def work(ready, together):
    weights = torch.empty(100 << 20)
    if "killed" in EDITS:
        os.kill(os.getpid(), signal.SIGKILL)
    if "raises" in EDITS:
        raise ValueError
    try:
        scratch = torch.empty((1 << 40) if "greedy" in EDITS else 1 << 20)
    except RuntimeError:
        pass
    together.wait()
    time.sleep(0.03)
    if "dismissed" in EDITS:
        ready.set()
        time.sleep(60)
def run(count):
    ready, together = fork.Event(), fork.Barrier(count)
    workers = [fork.Process(target=work, args=(ready, together)) for _ in range(count)]
    for each in workers:
        each.start()
    for each in workers:
        if "dismissed" in EDITS and ready.wait():
            each.terminate()
        each.join()
if "together" in EDITS:
    run(2)
else:
    for _ in range(int(os.environ.get("WORKERS", 2))):
        run(1)
"""


@pytest.fixture
def job(stand_in):
    stand_in.write("train.py", WORKERS)
    return stand_in


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        ("killed", "the process was killed"),
        ("raises", "the process exited with status 1"),
        ("greedy", "the GPU ran out of memory for 1 TiB"),
    ],
)
def test_a_worker_fails_where_it_ended_well_in_the_baseline(job, edit, message):
    job.watch(0, "--update")
    report = job.watch(1, EDITS=edit)
    assert message in report
    assert "improved" not in report
    assert "and may then do so in later" in job.watch(0, "--update", EDITS=edit)
    job.watch(0, EDITS=edit)


def test_a_worker_that_its_parent_ends_has_not_died(job):
    job.watch(0, "--update")
    job.watch(0, EDITS="dismissed")


def test_a_new_worker_fails_at_its_line_and_the_others_keep_their_baselines(job):
    job.watch(0, "--update", WORKERS=1)
    for workers in (2, 3):
        report = job.watch(1, WORKERS=workers)
        assert f"{workers - 1} passed, 1 failed" in report
        assert "this context is new" in report
        assert "weights = torch.empty(100 << 20)" in report
        job.watch(0, "--update", WORKERS=workers)
        assert len(list(job.folder.glob("baselines/*/*"))) == workers
    job.watch(3, WORKERS=1)


def test_what_workers_hold_at_once_is_gated_and_is_what_a_budget_holds(job):
    job.watch(0, "--update", "--budget", "1GiB")
    assert "2 processes hold 1.18 GiB on this card at once" in job.watch(1, EDITS="together")
    job.watch(0, "--update", EDITS="together")
    job.watch(0, EDITS="together")
    report = job.watch(1, "--budget", "1GiB", EDITS="together")
    assert "in 2 processes on this card" in report
