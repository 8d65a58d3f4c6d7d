"""Finds a suite's baselines, wherever pytest was started and whatever it took for its root."""

from __future__ import annotations

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest


def _stored_tests(folder: Path) -> Iterator[tuple[str, bool, bool]]:
    """Each test's or fixture's name, whether it took memory, and whether it has debt."""
    for file in folder.glob("*/*.json"):
        try:
            stored = json.loads(file.read_text(encoding="utf-8-sig"))
            if "::" in stored["name"] and "invocation" not in stored:  # else it is a program's
                peak = stored["taken"]["exact"]["peak"]
                yield stored["name"], bool(peak), bool(stored.get("debt"))
        except (OSError, ValueError, LookupError, TypeError):
            continue  # its own test will report the damage


def _folders_up_from(start: Path) -> Iterator[Path]:
    """The folder and its parents, up to the root of the git checkout."""
    for folder in (start, *start.parents):
        yield folder
        if (folder / ".git").exists():
            return


def _file_of(node: Any) -> Path:
    return Path(getattr(node, "path", None) or node.fspath)  # the second is pytest 6's


class Baselines:
    def __init__(self, config: pytest.Config) -> None:
        given = config.option.vramledger_baselines
        near = [*_folders_up_from(config.rootpath), *_folders_up_from(config.invocation_params.dir)]
        self.folder = config.rootpath / given
        self._takes_memory: dict[str, bool] = {}
        self._with_debt: set[str] = set()
        for folder in dict.fromkeys(each / given for each in near):
            for name, takes_memory, has_debt in _stored_tests(folder):
                if has_debt:
                    self._with_debt.add(name)
                self._takes_memory[name] = self._takes_memory.get(name, False) or takes_memory
            if self._takes_memory:
                self.folder = folder
                break
        self._pytest_root = config.rootpath
        self._files = {name.partition("::")[0] for name in self._takes_memory}
        self._root: Path | None = None

    def has_debt(self, name: str) -> bool:
        return name in self._with_debt

    def has_any(self) -> bool:
        return bool(self._takes_memory)

    def expects_memory_of(self, name: str) -> bool:
        return self._takes_memory.get(name, False)

    @property
    def root(self) -> Path:
        """The folder that the stored names are relative to."""
        return self._root or self._pytest_root

    def find_root_above(self, item: pytest.Item) -> None:
        if self._root is None:
            self._root = max(
                [self._pytest_root, *_file_of(item).parents],
                key=lambda root: sum((root / file).is_file() for file in self._files),
            )

    def name_of_file(self, file: Path) -> str:
        """Empty for one that is not the project's."""
        is_installed = any(part.endswith("-packages") for part in file.parts)
        is_own = file.is_relative_to(self.root) and not is_installed
        return str(file.relative_to(self.root)) if is_own else ""

    def name_of(self, node: Any) -> str:
        """Its id from the root, without a group that xdist adds."""
        before, name, _ = node.nodeid.rpartition(node.name)
        own_id: str = before + name or node.nodeid
        if self.root == self._pytest_root or not _file_of(node).is_relative_to(self.root):
            return own_id
        _, separator, inside = own_id.partition("::")
        return f"{_file_of(node).relative_to(self.root)}{separator}{inside}"
