"""Follows each test from its set-up to its teardown, and fails it for what it finds."""

from __future__ import annotations

import dataclasses
import gc
import sys
from collections.abc import Generator, Iterable
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

from ._check import NotMeasured
from ._fixtures import Fixture, describe
from ._native import Terms
from ._scope import await_driver, is_watching
from ._sizes import as_bytes
from ._stage import Stage
from ._test_baselines import Baselines
from ._test_tally import Outcome, Result, attach_results, has_gpu

_Wrapper = Generator[None, Any, None]


def _terms_of_markers(item: pytest.Item) -> Terms:
    """The closest marker that gives a value counts."""
    given: dict[str, Any] = {}
    for marker in item.iter_markers("vramledger"):
        if marker.args or marker.kwargs.keys() - {"limit", "allow_leak"}:
            raise ValueError("it takes only limit=SIZE and allow_leak=True or SIZE")
        given = {**marker.kwargs, **given}
    leak = given.get("allow_leak") or 0
    limit = given.get("limit")
    return Terms(
        allowed_leak=-1 if leak is True else as_bytes(leak),
        limit=-1 if limit is None else as_bytes(limit),
    )


def _forget_earlier_tests() -> None:
    """Resets what earlier tests would influence: when garbage is collected, how long JAX holds a
    function's arguments, and how PyTorch rounds a block."""
    if hasattr(sys.modules.get("jax"), "clear_caches") and is_watching():
        sys.modules["jax"].clear_caches()
    gc.collect(1)
    torch = sys.modules.get("torch")
    if torch is not None and torch.cuda.is_initialized():
        try:
            torch.cuda.empty_cache()
        except RuntimeError:
            return  # an earlier test broke the context, and this one will say so itself


@dataclasses.dataclass
class _Attempt:
    """One run of a test. A plugin may run it again."""

    stage: Stage
    instance: object = None  # of its class
    used: list[Fixture] = dataclasses.field(default_factory=list)
    awaits_survey: bool = False
    has_failed: bool = False  # in any phase or subtest
    call: pytest.TestReport | None = None
    is_call_logged: bool = False
    unmeasured_assertion: str = ""
    of_fixtures: dict[str, Result] = dataclasses.field(default_factory=dict)  # by their names


class Guard:
    def __init__(self, config: pytest.Config, baselines: Baselines) -> None:
        self._updates = config.option.vramledger_update
        self._accepts_debt = config.option.vramledger_accept_debt
        self._baselines = baselines
        self._attempt: _Attempt | None = None
        self._stages: list[Stage] = []  # only the last is not paused
        # By their definitions: the fixtures that outlive a test, and those being torn down.
        self._lasting: dict[object, Fixture] = {}
        self._ending: dict[object, tuple[Fixture, Stage]] = {}
        self._failures: dict[str, Result] = {}  # by the tests' ids
        await_driver()

    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> object:
        """Does what pytest does, but holds the reports back until the teardown has shown what the
        test leaves. Any plugin that wants to run the test, such as to repeat it, comes first."""
        others = item.ihook.pytest_runtest_protocol.get_hookimpls()  # the last is called first
        plugins = [each.plugin for each in others]
        builtin = item.config.pluginmanager.get_plugin("runner")
        given = {"item": item, "nextitem": nextitem}
        for other in reversed(others[plugins.index(builtin) + 1 : plugins.index(self)]):
            if (answer := other.function(*(given[name] for name in other.argnames))) is not None:
                return answer

        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        for report in runtestprotocol(item, log=False, nextitem=nextitem):
            item.ihook.pytest_runtest_logreport(report=report)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    def _begin_stage(self) -> Stage:
        if self._stages:
            self._stages[-1].scope.pause()
        self._stages.append(Stage(self._baselines, updates=self._updates))
        return self._stages[-1]

    def _end_stage(self, stage: Stage) -> None:
        stage.close()
        self._stages.remove(stage)
        if self._stages:
            self._stages[-1].scope.resume()

    def _end_attempt(self) -> None:
        self._attempt = None
        self._ending.clear()
        while self._stages:
            self._stages.pop().close()

    @pytest.hookimpl(hookwrapper=True, trylast=True)
    def pytest_runtest_setup(self, item: pytest.Item) -> _Wrapper:
        self._end_attempt()
        self._baselines.find_root_above(item)
        await_driver()
        _forget_earlier_tests()
        self._attempt = _Attempt(self._begin_stage())
        yield

    def _lasting_among(self, definitions: Iterable[object]) -> list[Fixture]:
        return [self._lasting[each] for each in definitions if each in self._lasting]

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any, request: Any) -> _Wrapper:
        attempt = self._attempt
        if fixturedef.scope == "function" or attempt is None:
            yield
            return
        needed = self._lasting_among(map(request._fixture_defs.get, fixturedef.argnames))
        stage = self._begin_stage()
        made = yield
        if made.excinfo is None:
            stage.survey(needed, self._lasting.values())
            with stage.paused():  # to describe a parameter may take memory
                fixture = describe(fixturedef, request, needed, self._baselines)
            fixture.value = made.get_result()
            fixture.result = stage.judge_as_fixture(fixture.name())
            attempt.of_fixtures[fixture.name()] = fixture.result
            self._lasting[fixturedef] = fixture
            fixturedef.addfinalizer(lambda: self._begin_teardown_of(fixturedef))
        self._end_stage(stage)

    def _begin_teardown_of(self, definition: object) -> None:
        if self._attempt is not None:
            self._survey(self._attempt)
            self._ending[definition] = self._lasting[definition], self._begin_stage()
        del self._lasting[definition]

    def pytest_fixture_post_finalizer(self, fixturedef: object) -> None:
        if self._attempt is None or fixturedef not in self._ending:
            return
        fixture, stage = self._ending.pop(fixturedef)
        name = fixture.name("teardown of")
        self._attempt.of_fixtures[name] = stage.judge_as_fixture(name)
        self._end_stage(stage)

    def _survey(self, attempt: _Attempt) -> None:
        """Runs after the test's own fixtures have cleaned up, and before any wider one does.
        Otherwise the result would depend on which test happens to tear the wider one down."""
        if attempt.awaits_survey:
            attempt.awaits_survey = False
            attempt.stage.survey(attempt.used, self._lasting.values())

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> _Wrapper:
        if attempt := self._attempt:
            definitions = getattr(getattr(item, "_request", None), "_fixture_defs", {})
            attempt.used = self._lasting_among(definitions[name] for name in sorted(definitions))
            attempt.instance = getattr(item, "instance", None)
            attempt.awaits_survey = True
        yield
        if attempt:
            self._survey(attempt)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: Any) -> _Wrapper:
        error = call.excinfo and call.excinfo.value  # pytest replaces it by its own skip
        made = yield
        attempt = self._attempt
        if attempt is None or made.excinfo is not None:
            return
        report = made.get_result()
        attempt.has_failed |= report.failed
        if isinstance(error, NotMeasured) and has_gpu():
            attempt.unmeasured_assertion = str(error)
        if report.when == "call":  # the test's own comes after those of its subtests
            attempt.call, attempt.is_call_logged = report, False
        elif report.when == "teardown":
            try:
                self._conclude(item, attempt, report)
            finally:
                self._end_attempt()

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if self._attempt is not None and report is self._attempt.call:
            self._attempt.is_call_logged = True

    def _conclude(self, item: pytest.Item, attempt: _Attempt, teardown: pytest.TestReport) -> None:
        call = attempt.call
        if attempt.unmeasured_assertion:
            result = Result(Outcome.UNMEASURED, attempt.unmeasured_assertion)
        elif call is None or not call.passed or hasattr(call, "wasxfail") or attempt.has_failed:
            result = Result(Outcome.NOT_JUDGED)  # a failure's traceback holds the test's variables
        else:
            # A second attempt would find a cache that the first has filled, and pass.
            result = self._failures.get(item.nodeid) or self._judge(item, attempt)
        if result.outcome in (Outcome.FAILED, Outcome.MISUSED):
            self._failures[item.nodeid] = result
            failed = teardown if call is None or attempt.is_call_logged else call
            failed.outcome = "failed"
            failed.longrepr = result.message
        attach_results(teardown, result, attempt.of_fixtures)

    def _judge(self, item: pytest.Item, attempt: _Attempt) -> Result:
        try:
            terms = _terms_of_markers(item)
        except ValueError as error:
            return Result(
                Outcome.MISUSED, f"{item.nodeid}: the marker vramledger is wrong: {error}"
            )
        # pytest drops the fixtures' values only after this, and keeps the instance as it likes.
        if arguments := getattr(item, "funcargs", None):
            arguments.update(dict.fromkeys(arguments))
        attempt.stage.scope.excuse([attempt.instance])
        terms.accepts_debt = self._accepts_debt
        result = attempt.stage.judge_as_test(self._baselines.name_of(item), terms)

        # A failed fixture fails each test that uses it, so that the order of the tests does not
        # matter.
        failures = [
            f"{fixture.name()}\n{fixture.result.message}"
            for fixture in attempt.used
            if fixture.result.outcome is Outcome.FAILED
        ]
        if not failures:
            return result
        own = [result.message] if result.outcome is Outcome.FAILED else []
        return result._replace(outcome=Outcome.FAILED, message="\n".join(own + failures))
