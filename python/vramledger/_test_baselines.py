"""Finds a suite's baselines, wherever pytest was started and whatever it took for its root."""

import json
from collections.abc import Iterator
from pathlib import Path

import pytest


def _stored_tests(folder: Path) -> Iterator[tuple[str, bool]]:
    """Each one's name, and whether it took memory."""
    for file in folder.glob("*/*.json"):
        try:
            stored = json.loads(file.read_text(encoding="utf-8-sig"))
            if "::" in stored["name"]:
                yield stored["name"], bool(stored["taken"]["exact"]["peak"])
        except (OSError, ValueError, LookupError, TypeError):
            continue  # the test that owns it will say what is wrong with it


def _folders_up_from(start: Path) -> Iterator[Path]:
    """No further than the checkout goes."""
    for folder in (start, *start.parents):
        yield folder
        if (folder / ".git").exists():
            return


class Baselines:
    def __init__(self, config: pytest.Config) -> None:
        given = config.option.vramledger_baselines
        near = [*_folders_up_from(config.rootpath), *_folders_up_from(config.invocation_params.dir)]
        self.folder = config.rootpath / given
        self._takes_memory: dict[str, bool] = {}
        for folder in dict.fromkeys(each / given for each in near):
            for name, takes_memory in _stored_tests(folder):
                self._takes_memory[name] = self._takes_memory.get(name, False) or takes_memory
            if self._takes_memory:
                self.folder = folder
                break
        self._pytest_root = config.rootpath
        self._files = {name.partition("::")[0] for name in self._takes_memory}
        self._root: Path | None = None

    def has_any(self) -> bool:
        return bool(self._takes_memory)

    def expects_memory_of(self, name: str) -> bool:
        return self._takes_memory.get(name, False)

    def name_of(self, item: pytest.Item) -> str:
        """Its id from the root that the stored names have, without a group that xdist adds."""
        before, name, _ = item.nodeid.rpartition(item.name)
        own_id = before + name or item.nodeid
        if self._root is None:
            self._root = max(
                [self._pytest_root, *item.path.parents],
                key=lambda root: sum((root / file).is_file() for file in self._files),
            )
        if self._root == self._pytest_root or not item.path.is_relative_to(self._root):
            return own_id
        return f"{item.path.relative_to(self._root)}::{own_id.partition('::')[2]}"
