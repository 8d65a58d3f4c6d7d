"""Prints what was measured, and sets the exit code. Results come in the tests' reports, which
xdist passes on from its workers."""

from __future__ import annotations

import ctypes
import enum
import functools
import json
import os
from collections import defaultdict
from typing import Any, NamedTuple

import pytest

from ._native import Status, library
from ._test_baselines import Baselines

_MOST_LISTED = 5
_ROWS_WHEN_QUIET = 20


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
    summary: str = ""  # see `Scope.summary`

    def part_of_summary(self, key: str) -> Any:
        return json.loads(self.summary).get(key) if self.summary else None


def attach_results(
    teardown: pytest.TestReport, own: Result, of_fixtures: dict[str, Result]
) -> None:
    """`of_fixtures` has the fixtures that were set up or torn down with this test."""
    results = {teardown.nodeid: own, **of_fixtures}
    vars(teardown)["vramledger"] = {
        name: [outcome.name, *texts] for name, (outcome, *texts) in results.items()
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
            (name, Result(Outcome[outcome], *texts))
            for name, (outcome, *texts) in getattr(report, "vramledger", unseen).items()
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

    def _lacks_baselines(self) -> bool:
        compared = self._with(Outcome.MEASURED, Outcome.FAILED)
        return bool(self._with(Outcome.NO_BASELINE)) and not (
            self._options.vramledger_allow_new and compared and self._baselines.has_any()
        )

    def _has_gaps(self) -> bool:
        return bool(
            self._with(Outcome.UNMEASURED) or self._lacks_baselines() or not self._measured()
        )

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
        if self._lacks_baselines() and self._baselines.has_any():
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

    def _parts_of_summaries(self, key: str) -> dict[str, Any]:
        results = self._tests | self._fixtures
        return {name: part for name in results if (part := results[name].part_of_summary(key))}

    def _table(self) -> list[str]:
        """Of the tests and fixtures that had no baseline."""
        rows = sorted(self._parts_of_summaries("row").values(), key=lambda row: -row["peak"])
        if self._options.verbose < 0:
            rows = [row for at, row in enumerate(rows) if at < _ROWS_WHEN_QUIET or row["leaks"]]
        table = library().vramledger_table_of_tests_(json.dumps(rows).encode())
        return os.fsdecode(table).splitlines()

    def _lines_on_debt(self) -> list[str]:
        lines = []
        if debt := list(self._parts_of_summaries("debt")):
            lines += [f"debt: a leak is accepted in {self._count_of(debt)}:", *_listed(debt)]
        rows = self._parts_of_summaries("row")
        if any(rows[name]["leaks"] for name in rows if name not in debt):
            lines.append("To store the peaks, with the leaks as debt: --vramledger-accept-debt")
        return lines

    def _lines(self) -> list[str]:
        if self._measured():
            lines = [*self._table(), f"measured {self._count_of(self._measured())} with GPU memory"]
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
        lines += self._lines_on_debt()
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
