"""The options of `pytest --vramledger`. Without them none of our libraries is loaded."""

from __future__ import annotations  # pytest 6 lacks some of the types

import argparse

import pytest

from . import _native


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("vramledger", "GPU memory")
    group.addoption(
        "--vramledger",
        action="store_true",
        help="fail each test that leaks GPU memory, or whose peak passes its baseline",
    )
    group.addoption(
        "--vramledger-update",
        action="store_true",
        help="the same, but store each test's peak as its baseline",
    )
    group.addoption(
        "--vramledger-accept-debt",
        action="store_true",
        help="update, and store what each test leaks as its debt, which must not grow",
    )
    group.addoption(
        "--vramledger-strict",
        action="store_true",
        help="the same, and require a GPU and baselines",
    )
    group.addoption(
        "--vramledger-allow-new",
        action="store_true",
        help="check a test without a baseline only for leaks, if others have theirs",
    )
    group.addoption(
        "--vramledger-baselines",
        metavar="DIR",
        default="baselines",
        help="the folder of the baselines, from the root directory (default: baselines)",
    )


def _is_wanted(options: argparse.Namespace) -> bool:
    modes = ("", "_update", "_accept_debt", "_strict", "_allow_new")
    return any(getattr(options, f"vramledger{mode}", False) for mode in modes)


def _require_libraries() -> None:
    from ._scope import install_hooks

    install_hooks()  # this settles which watcher it is
    if why := _native.why_cannot_measure():
        raise pytest.UsageError(why)


@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    if _is_wanted(early_config.known_args_namespace):
        from ._scope import await_driver

        _require_libraries()
        await_driver()


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers",
        "vramledger(limit=SIZE, allow_leak=True|SIZE): holds the test's peak of GPU memory to a "
        "limit in place of its baseline, or lets it leak",
    )
    _native.give_up = lambda sentence: pytest.fail(sentence, pytrace=False)
    if _is_wanted(config.option):
        from ._test_baselines import Baselines
        from ._test_guard import Guard
        from ._test_tally import Tally

        _require_libraries()
        config.option.vramledger_update |= config.option.vramledger_accept_debt
        baselines = Baselines(config)
        config.pluginmanager.register(Guard(config, baselines))
        config.pluginmanager.register(Tally(config, baselines))
