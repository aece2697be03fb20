"""A pytest plugin that selects tests and reports their outcomes to twa.

Selecting here, and not by arguments, leaves the project's own choice of files
in force. Outcomes are written as they come, so that a timeout loses none.
It has no assertions, so this word spares pytest some time: PYTEST_DONT_REWRITE.
"""

import inspect
import json
import os
import sys

from _pytest import hookspec  # type: ignore[import-not-found,unused-ignore]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

HERE = os.path.dirname(os.path.abspath(__file__))


class Selection:
    def __init__(self) -> None:
        with open(os.path.join(HERE, "pytest.selection"), encoding="utf-8") as file:
            settings = json.load(file)
        self.files = {file: rank for rank, file in enumerate(settings["files"] or [])}
        self.folders = set(settings["folders"] or [])  # those that hold the files
        self.foreign = set(settings["foreign"] or [])  # the folders of other projects
        self.tests = set(settings["tests"] or [])

    def ignores(self, path: str) -> "bool | None":
        if path in self.foreign:
            return True
        if not self.files or path in self.files or path in self.folders:
            return None
        folder, name = os.path.split(path)
        return None if name == "__init__.py" and folder in self.folders else True

    # pytest 7 renamed the argument, and a hook may take no unknown one.
    if (
        "collection_path"
        in inspect.signature(hookspec.pytest_ignore_collect).parameters
    ):

        def pytest_ignore_collect(self, collection_path: object) -> "bool | None":
            return self.ignores(str(collection_path))

    else:

        def pytest_ignore_collect(self, path: object) -> "bool | None":  # type: ignore[misc]
            return self.ignores(str(path))

    def pytest_collection_modifyitems(self, config: "Any", items: "list[Any]") -> None:
        def is_wanted(item: "Any") -> bool:
            file, name = split(config, item.nodeid)
            if self.tests:
                return file + "::" + name in self.tests
            return not self.files or file in self.files

        def rank(item: "Any") -> int:
            return self.files.get(split(config, item.nodeid)[0], 0)

        # The likeliest files go first, in case time runs out.
        items[:] = sorted(filter(is_wanted, items), key=rank)


class Reporter:
    def __init__(self, config: "Any") -> None:
        self.config = config
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT
        self.out = os.open(os.path.join(HERE, "pytest.report"), flags, 0o600)
        self.write, self.dumps = os.write, json.dumps  # tests may mock them

    def record(self, nodeid: str, outcome: str, case: str = "") -> None:
        file, name = split(self.config, nodeid)
        entry = {"file": file, "name": name, "outcome": outcome, "case": case}
        self.write(self.out, (self.dumps(entry) + "\n").encode())

    def pytest_collectreport(self, report: "Any") -> None:
        if not report.passed:
            self.record(report.nodeid.partition("::")[0], report.outcome)

    def pytest_runtest_logreport(self, report: "Any") -> None:
        if hasattr(report, "context"):  # a subtest
            if report.failed:
                case = report.head_line[len(report.location[2]) :].strip()
                self.record(report.nodeid, "failed", case)
        elif report.when == "call" or not report.passed:
            self.record(report.nodeid, report.outcome)

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        if exitstatus in (0, 1, 5):
            self.record("", "finished")


def split(config: "Any", nodeid: str) -> "tuple[str, str]":
    file, _, name = nodeid.replace("::()::", "::").partition("::")
    root = getattr(config, "rootpath", None) or config.rootdir
    return os.path.normpath(os.path.join(str(root), file)), name


def pytest_configure(config: "Any") -> None:
    config.pluginmanager.register(Selection())
    if not hasattr(config, "workerinput"):  # xdist's workers report to their parent
        config.pluginmanager.register(Reporter(config))


def pytest_runtest_setup() -> None:
    getattr(sys.modules.get("sitecustomize"), "trace", lambda: None)()
