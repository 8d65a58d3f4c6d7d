"""Measures each test from its set-up to its teardown, and fails it for what it finds."""

import gc
import os
import sys
from collections.abc import Generator
from typing import Any

import pytest
from _pytest.runner import runtestprotocol

import _vramledger_hooks as hooks

from ._native import Status, Terms, encoded
from ._scope import Scope, await_driver, is_watching
from ._sizes import as_bytes
from ._test_baselines import Baselines
from ._test_tally import Outcome, record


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
    """When garbage is collected, how long JAX holds a function's arguments and how PyTorch rounds
    a block all depend on what came before."""
    if hooks.samplers and is_watching():
        sys.modules["jax"].clear_caches()
    gc.collect(1)
    torch = sys.modules.get("torch")
    if torch is not None and torch.cuda.is_initialized():
        try:
            torch.cuda.empty_cache()
        except RuntimeError:
            return  # an earlier test broke the context, and this one will say so itself


def _fail(report: pytest.TestReport, message: str) -> None:
    report.outcome = "failed"
    report.longrepr = message.rstrip()


class Guard:
    def __init__(self, config: pytest.Config, baselines: Baselines) -> None:
        self._options = config.option
        self._baselines = baselines
        self._scope: Scope | None = None
        self._instance: object = None
        # The values of the fixtures that outlive a test, and those that are being torn down.
        self._lasting: dict[object, object] = {}
        self._ending: set[object] = set()
        await_driver()

    # The reports are held back until the teardown has shown what the test leaves.
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> bool:
        item.ihook.pytest_runtest_logstart(nodeid=item.nodeid, location=item.location)
        await_driver()
        _forget_earlier_tests()
        with Scope(skips_first_uses=True, starts_driver=False) as scope:
            self._scope = scope
            try:
                reports = runtestprotocol(item, log=False, nextitem=nextitem)
                self._judge(item, scope, reports)
            finally:
                self._scope = self._instance = None
                self._ending.clear()
        for report in reports:
            item.ihook.pytest_runtest_logreport(report=report)
        item.ihook.pytest_runtest_logfinish(nodeid=item.nodeid, location=item.location)
        return True

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        scope = self._scope
        if fixturedef.scope == "function" or scope is None:
            yield
            return
        hooks.sample()
        scope.pause()
        made = yield
        scope.resume()
        if made.excinfo is None:
            self._lasting[fixturedef] = made.get_result()
            fixturedef.addfinalizer(lambda: self._begin_teardown_of(fixturedef))

    def _begin_teardown_of(self, fixture: object) -> None:
        del self._lasting[fixture]
        if self._scope is not None:
            self._ending.add(fixture)
            hooks.sample()
            self._scope.pause()

    def pytest_fixture_post_finalizer(self, fixturedef: object) -> None:
        if self._scope is not None and fixturedef in self._ending:
            self._ending.remove(fixturedef)
            self._scope.resume()

    # Which test happens to tear a fixture down must not matter, so this comes before that.
    @pytest.hookimpl(tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> None:
        if self._scope is not None:
            self._scope.give_away(list(self._lasting.values()))
            self._instance = getattr(item, "instance", None)

    def _judge(self, item: pytest.Item, scope: Scope, reports: list[pytest.TestReport]) -> None:
        # A failure's traceback holds the test's variables.
        if not all(report.passed and not hasattr(report, "wasxfail") for report in reports):
            return record(reports[-1], Outcome.NOT_JUDGED)
        call = reports[len(reports) // 2]
        try:
            terms = _terms_of_markers(item)
        except ValueError as error:
            record(reports[-1], Outcome.NOT_JUDGED)
            return _fail(call, f"{item.nodeid}: the marker vramledger is wrong: {error}")

        scope.excuse([self._instance])  # pytest keeps that for as long as it likes
        if terms.allowed_leak >= 0:
            scope.drop_what_only_waits()
        has_allocated = scope.has_allocated()
        name = self._baselines.name_of(item)
        has_ceased = not has_allocated and self._baselines.expects_memory_of(name)
        if has_ceased and terms.limit < 0 and not self._options.vramledger_update:
            return record(reports[-1], Outcome.CEASED)
        if (has_allocated or has_ceased) and terms.limit < 0:
            terms.name = encoded(name)
            terms.baselines = os.fsencode(self._baselines.folder)
            terms.update = self._options.vramledger_update

        status, message = scope.judge(terms)
        if status == Status.UNAVAILABLE:
            return record(reports[-1], Outcome.UNMEASURED, message)
        if status != Status.OK:
            _fail(call, message)
        if status == Status.OK and message:
            return record(reports[-1], Outcome.NO_BASELINE)
        record(reports[-1], Outcome.MEASURED if has_allocated else Outcome.NO_MEMORY)
