import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

# Where a build has put its stand-ins for the driver and the frameworks' libraries.
BUILD = Path(os.environ.get("VRAMLEDGER_BUILD", Path(__file__).parents[2] / "build"))


class Project:
    """A folder in which commands run as a user's would."""

    def __init__(self, folder):
        self.folder = folder
        self.variables = {
            name: value for name, value in os.environ.items() if not name.startswith("PYTEST_")
        }

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, encoding="utf-8")

    def run(self, code, *command, **variables):
        """Returns what the command printed, having checked its exit code."""
        done = subprocess.run(
            list(map(str, command)),
            cwd=self.folder,
            env=self.variables | {name: str(value) for name, value in variables.items()},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
            timeout=300,
        )
        print(done.stdout)
        assert done.returncode == code
        return done.stdout

    def exec(self, code, *command, flags=(), result="result.json", **variables):
        launcher = [sys.executable, "-m", "vramledger", "exec", "--name", "it", "--json", result]
        return self.run(code, *launcher, *flags, "--", *command, **variables)

    def profile(self, code, *command, flags=(), **variables):
        launcher = [sys.executable, "-m", "vramledger", "profile", "--json", "result.json"]
        return self.run(code, *launcher, *flags, "--", *command, **variables)

    def watch(self, code, *flags, script="train.py", **variables):
        return self.exec(code, sys.executable, script, flags=flags, **variables)

    def pytest(self, code, *arguments, **variables):
        plain = [sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "-rA"]
        return self.run(code, *plain, *arguments, **variables)

    @property
    def result(self):
        return json.loads((self.folder / "result.json").read_text())["cases"][0]

    @property
    def blamed(self):
        """The first finding's check and gauge, and the text of its first line."""
        first = self.result["findings"][0]
        return first["check"], first["gauge"], first["suspects"][0]["source"]["text"]


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def stand_in(project):
    """A project whose driver and frameworks are stand-ins."""
    folder = BUILD.resolve() / "stand-in"
    if not folder.is_dir():
        pytest.skip(f"{folder} is missing: build the tests with the CUDA toolkit")
    packages = Path(__file__).parent / "site-packages"
    own_path = [project.variables["PYTHONPATH"]] if "PYTHONPATH" in project.variables else []
    project.variables |= {
        "LD_LIBRARY_PATH": f"{folder}:{folder / 'frameworks'}",
        "PYTHONPATH": ":".join([str(packages), *own_path]),
    }
    return project
