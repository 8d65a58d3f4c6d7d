"""Prints what was measured, and sets the exit code. Results come in the tests' reports, which
xdist passes on from its workers."""

from __future__ import annotations

import ctypes
import enum
import functools
from collections import defaultdict
from typing import NamedTuple

import pytest

from ._native import Status, library
from ._test_baselines import Baselines

_MOST_LISTED = 5


class Outcome(enum.Enum):
    MEASURED = enum.auto()
    FAILED = enum.auto()
    MISUSED = enum.auto()  # its marker is wrong
    NO_BASELINE = enum.auto()
    NO_MEMORY = enum.auto()
    NO_LONGER_ALLOCATES = enum.auto()  # it took memory in its baseline, and none in this process
    NOT_JUDGED = enum.auto()  # it failed or was skipped by itself
    UNMEASURED = enum.auto()


class Result(NamedTuple):
    outcome: Outcome
    message: str = ""


def attach_results(
    teardown: pytest.TestReport, own: Result, of_fixtures: dict[str, Result]
) -> None:
    """`of_fixtures` has the fixtures that were set up or torn down with this test."""
    results = {teardown.nodeid: own, **of_fixtures}
    vars(teardown)["vramledger"] = {
        name: [outcome.name, message] for name, (outcome, message) in results.items()
    }


def _listed(tests: list[str]) -> list[str]:
    more = [f"  and {len(tests) - _MOST_LISTED} more"] if len(tests) > _MOST_LISTED else []
    return [f"  {name}" for name in sorted(tests)[:_MOST_LISTED]] + more


@functools.cache
def has_gpu() -> bool:
    return bool(library().vramledger_device_count(ctypes.c_int()) == Status.OK)


@functools.cache
def _is_driver_broken() -> bool:
    works_or_has_no_gpu = (0, 34, 100)  # 34 is the toolkit's stub
    try:
        return ctypes.CDLL("libcuda.so.1").cuInit(0) not in works_or_has_no_gpu
    except OSError:
        return False


def _why_nothing_was_measured() -> str:
    if has_gpu():
        return "no test that passed took GPU memory"
    return "the driver does not start" if _is_driver_broken() else "there is no GPU"


class Tally:
    def __init__(self, config: pytest.Config, baselines: Baselines) -> None:
        self._baselines = baselines
        self._options = config.option
        self._is_a_worker = hasattr(config, "workerinput")
        self._tests: dict[str, Result] = {}  # of each one's last attempt
        self._fixtures: dict[str, Result] = {}

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when != "teardown":
            return
        unseen = {report.nodeid: ["UNMEASURED", "another plugin ran them"]}
        (_, own), *of_fixtures = (
            (name, Result(Outcome[outcome], message))
            for name, (outcome, message) in getattr(report, "vramledger", unseen).items()
        )
        self._tests[report.nodeid] = own
        for name, result in of_fixtures:
            # A fixture may be set up several times, and a failure must stay. If it was not
            # measured, its tests report that.
            has_failed = name in self._fixtures and self._fixtures[name].outcome is Outcome.FAILED
            if not has_failed and result.outcome not in (Outcome.NO_MEMORY, Outcome.UNMEASURED):
                self._fixtures[name] = result

    def _with(self, *outcomes: Outcome) -> list[str]:
        results = self._tests | self._fixtures
        return [name for name, result in results.items() if result.outcome in outcomes]

    def _count_of(self, names: list[str]) -> str:
        tests = sum(name in self._tests for name in names)
        counts = {"test": tests, "fixture": len(names) - tests}
        return " and ".join(f"{n} {noun}{'s' * (n > 1)}" for noun, n in counts.items() if n)

    def _measured(self) -> list[str]:
        return self._with(Outcome.MEASURED, Outcome.FAILED, Outcome.NO_BASELINE)

    def _has_gaps(self) -> bool:
        return bool(self._with(Outcome.UNMEASURED, Outcome.NO_BASELINE) or not self._measured())

    def _no_longer_allocating(self) -> list[str]:
        """On a machine with no GPU the tests may well run on the CPU."""
        tests = self._with(Outcome.NO_LONGER_ALLOCATES)
        return tests if tests and has_gpu() else []

    def _failed_fixtures(self) -> list[str]:
        return [name for name in self._with(Outcome.FAILED) if name in self._fixtures]

    def _why_the_run_fails(self) -> str:
        if self._failed_fixtures():
            return f"the run fails for {self._count_of(self._failed_fixtures())}"
        is_incomplete = self._with(Outcome.UNMEASURED) or self._no_longer_allocating()
        if is_incomplete or (not self._measured() and _is_driver_broken()):
            return "the run fails for what was not measured"
        if self._with(Outcome.NO_BASELINE) and self._baselines.has_any():
            return "the run fails for what was not compared, since this suite has baselines"
        if self._options.vramledger_update and not self._measured():
            return "the run fails, since nothing was stored"
        if self._options.vramledger_strict and self._has_gaps():
            return "--vramledger-strict fails the run for that"
        return ""

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        has_passed = session.exitstatus == pytest.ExitCode.OK and not self._options.collectonly
        if has_passed and not self._is_a_worker and self._why_the_run_fails():
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def _lines(self) -> list[str]:
        if self._measured():
            lines = [f"measured {self._count_of(self._measured())} with GPU memory"]
        elif self._with(Outcome.UNMEASURED):
            lines = ["nothing was measured"]
        else:
            lines = [f"nothing was measured: {_why_nothing_was_measured()}"]
        if self._options.vramledger_update and self._measured():
            lines.append(
                f"the peaks of those that passed are in {self._options.vramledger_baselines}"
            )
        if new := self._with(Outcome.NO_BASELINE):
            lines.append(
                f"no baseline for {self._count_of(new)}, so only leaks were checked there. "
                "Store one with --vramledger-update:"
            )
            lines += _listed(new)
        for name in sorted(self._failed_fixtures()):
            lines += [name, self._fixtures[name].message]
        unmeasured: defaultdict[str, list[str]] = defaultdict(list)  # by the reason
        for name in self._with(Outcome.UNMEASURED):
            unmeasured[self._tests[name].message].append(name)
        for why, tests in unmeasured.items():
            lines += [f"{self._count_of(tests)} not measured: {why}", *_listed(tests)]
        if tests := self._no_longer_allocating():
            lines.append(
                f"{self._count_of(tests)} took GPU memory in the baseline, and none now. "
                "A subprocess is not measured; if the test needs none, use --vramledger-update:"
            )
            lines += _listed(tests)
        if why := self._why_the_run_fails():
            lines.append(why)
        return lines

    def pytest_terminal_summary(self, terminalreporter: pytest.TerminalReporter) -> None:
        terminalreporter.section(
            "vramledger", yellow=self._has_gaps() or bool(self._no_longer_allocating())
        )
        for line in self._lines():
            terminalreporter.write_line(line)
