"""Says at the end what was measured. Under xdist it hears of that through the workers' reports."""

import ctypes
import enum
import functools
from collections import defaultdict

import pytest

from ._native import Status, library
from ._test_baselines import Baselines

_MOST_LISTED = 5


class Outcome(enum.Enum):
    MEASURED = enum.auto()
    NO_BASELINE = enum.auto()
    NO_MEMORY = enum.auto()
    CEASED = enum.auto()  # it took memory in its baseline, and none in this process
    NOT_JUDGED = enum.auto()  # it failed or was skipped by itself
    UNMEASURED = enum.auto()


def record(teardown: pytest.TestReport, outcome: Outcome, why: str = "") -> None:
    vars(teardown)["vramledger"] = [outcome.name, why]


def _count_of(tests: list[str]) -> str:
    return "1 test" if len(tests) == 1 else f"{len(tests)} tests"


def _listed(tests: list[str]) -> list[str]:
    more = [f"  and {len(tests) - _MOST_LISTED} more"] if len(tests) > _MOST_LISTED else []
    return [f"  {name}" for name in sorted(tests)[:_MOST_LISTED]] + more


@functools.cache
def _has_gpu() -> bool:
    return bool(library().vramledger_device_count(ctypes.c_int()) == Status.OK)


@functools.cache
def _is_driver_broken() -> bool:
    works_or_has_no_gpu = (0, 34, 100)  # 34 is the toolkit's stub
    try:
        return ctypes.CDLL("libcuda.so.1").cuInit(0) not in works_or_has_no_gpu
    except OSError:
        return False


def _why_nothing_was_measured() -> str:
    if _has_gpu():
        return "no test that passed took GPU memory"
    return "the driver does not start" if _is_driver_broken() else "there is no GPU"


class Tally:
    def __init__(self, config: pytest.Config, baselines: Baselines) -> None:
        self._baselines = baselines
        self._options = config.option
        self._is_a_worker = hasattr(config, "workerinput")
        self._tests: defaultdict[Outcome, list[str]] = defaultdict(list)
        self._unmeasured: defaultdict[str, list[str]] = defaultdict(list)  # by the reason

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when != "teardown":
            return
        name, why = getattr(report, "vramledger", ["UNMEASURED", "another plugin ran them"])
        if Outcome[name] is Outcome.UNMEASURED:
            self._unmeasured[why].append(report.nodeid)
        else:
            self._tests[Outcome[name]].append(report.nodeid)

    def _measured(self) -> list[str]:
        return self._tests[Outcome.MEASURED] + self._tests[Outcome.NO_BASELINE]

    def _has_gaps(self) -> bool:
        return bool(self._unmeasured or self._tests[Outcome.NO_BASELINE] or not self._measured())

    def _ceased(self) -> list[str]:
        """On a machine with no GPU the tests may well run on the CPU."""
        return self._tests[Outcome.CEASED] if self._tests[Outcome.CEASED] and _has_gpu() else []

    def _why_the_run_fails(self) -> str:
        if self._unmeasured or self._ceased() or (not self._measured() and _is_driver_broken()):
            return "the run fails for what was not measured"
        if self._tests[Outcome.NO_BASELINE] and self._baselines.has_any():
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
            lines = [f"measured {_count_of(self._measured())} with GPU memory"]
        elif self._unmeasured:
            lines = ["nothing was measured"]
        else:
            lines = [f"nothing was measured: {_why_nothing_was_measured()}"]
        if self._options.vramledger_update and self._measured():
            lines.append(
                f"the peaks of those that passed are in {self._options.vramledger_baselines}"
            )
        if new := self._tests[Outcome.NO_BASELINE]:
            lines.append(
                f"no baseline for {_count_of(new)}, so only leaks were checked there. "
                "Store one with --vramledger-update:"
            )
            lines += _listed(new)
        for why, tests in self._unmeasured.items():
            lines += [f"{_count_of(tests)} not measured: {why}", *_listed(tests)]
        if ceased := self._ceased():
            lines.append(
                f"{_count_of(ceased)} took GPU memory in the baseline, and none now. A subprocess "
                "is not measured; if the test needs none, use --vramledger-update:"
            )
            lines += _listed(ceased)
        if why := self._why_the_run_fails():
            lines.append(why)
        return lines

    def pytest_terminal_summary(self, terminalreporter: "pytest.TerminalReporter") -> None:
        terminalreporter.section("vramledger", yellow=self._has_gaps() or bool(self._ceased()))
        for line in self._lines():
            terminalreporter.write_line(line)
