"""Makes Python import the copy of a project, and records which watched lines run.

Python imports this file at start-up, because its folder comes first on the
search path. So it works under every test runner and in child processes. It
must start quickly, and on Python 3.6.
"""

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType, FrameType
    from typing import Any

HERE = os.path.dirname(os.path.abspath(__file__))
MISSED, TOP_LEVEL, RAN = 1, 2, 3
IS_FUNCTION = 1  # CO_OPTIMIZED, which modules and class bodies lack


def redirect_imports(origin: str, copy: str) -> None:
    """Undo what an editable install does: lead to the user's own checkout."""
    for i, entry in enumerate(sys.path):
        real = os.path.realpath(entry)
        moved = copy + real[len(origin) :]
        inside = (real + "/").startswith(origin + "/")
        if inside and "-packages" not in real and os.path.isdir(moved):
            sys.path[i] = moved


class Tracer:
    """Writes each finding at once, since a process may end without running atexit."""

    def __init__(self, watch: "dict[str, list[range]]") -> None:
        self.watch = watch
        self.paths: dict[str, str] = {}  # by co_filename: the real path, or ""
        self.seen: set[tuple[str, str, int, int]] = set()
        self.test = ""
        flags = os.O_WRONLY | os.O_APPEND | os.O_CREAT
        self.out = os.open(os.path.join(HERE, "python.lines"), flags, 0o600)
        self.write, self.realpath = os.write, os.path.realpath  # tests may mock them

    def record(self, test: str, path: str, line: int, state: int) -> None:
        key = (test, path, line, state)
        if key not in self.seen:
            self.seen.add(key)
            try:
                self.write(self.out, f"{test}\t{path}\t{line}\t{state}\n".encode())
            except OSError:
                pass  # a daemon closes every descriptor

    def record_lines(self, path: str, code: "CodeType") -> None:
        from dis import findlinestarts

        self.record("", path, 0, TOP_LEVEL)  # even an empty file has been loaded
        for _, line in findlinestarts(code):
            if line and line != code.co_firstlineno:
                self.record("", path, line, MISSED)
        for constant in code.co_consts:
            if isinstance(constant, type(code)):
                self.record_lines(path, constant)

    def resolve(self, name: str) -> str:
        self.paths[name] = ""
        path = self.realpath(name)
        base = name.rpartition("/")[2]
        if path in self.watch or base.startswith("test") or "_test" in base:
            self.paths[name] = path
        return self.paths[name]

    def on_call(self, frame: "FrameType", event: str, arg: object) -> "Any":
        code = frame.f_code
        path = self.paths.get(code.co_filename)
        if path == "":
            return None
        path = path or self.resolve(code.co_filename)
        if path in self.watch:
            return self.enter_watched(path, code)
        if path and not self.test and code.co_name.startswith("test"):
            owner = frame.f_locals.get("self")
            prefix = "" if owner is None else type(owner).__name__ + "."
            self.test = prefix + code.co_name
            return self.in_test
        return None

    def enter_watched(self, path: str, code: "CodeType") -> "Any":
        ranges = self.watch[path]
        if code.co_name == "<module>":
            self.record_lines(path, code)
        if not code.co_flags & IS_FUNCTION or not ranges:
            return self.in_watched
        for lines in ranges:
            if code.co_firstlineno in lines:
                return self.in_watched
        return None

    def in_watched(self, frame: "FrameType", event: str, arg: object) -> "Any":
        if event == "line":
            code = frame.f_code
            state = RAN if code.co_flags & IS_FUNCTION else TOP_LEVEL
            self.record(self.test, self.paths[code.co_filename], frame.f_lineno, state)
        return self.in_watched

    def in_test(self, frame: "FrameType", event: str, arg: object) -> "Any":
        if event == "return":
            self.test = ""
        return self.in_test


def trace() -> None:
    """Start tracing, or start again after a debugger or a deep recursion ended it."""
    if TRACER is not None and sys.gettrace() is None:
        sys.settrace(TRACER.on_call)


def read_settings() -> "dict[str, list[range]]":
    watch: dict[str, list[range]] = {}
    origins = []
    with open(os.path.join(HERE, "python.settings"), "rb") as settings:
        for line in settings.read().splitlines():
            kind, path, *rest = os.fsdecode(line).split("\t")
            if kind == "origin":
                origins.append((path, rest[0]))
            else:
                ends = [part.split("-") for part in rest]
                watch[path] = [range(int(a), int(b) + 1) for a, b in ends]
    for origin, copy in sorted(origins, reverse=True):  # a worktree before its parent
        redirect_imports(origin, copy)
    return watch


def run_hidden_sitecustomize() -> None:
    from importlib.machinery import PathFinder

    others = [entry for entry in sys.path if os.path.abspath(entry) != HERE]
    spec = PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.loader is not None:
        from importlib.util import module_from_spec

        spec.loader.exec_module(module_from_spec(spec))


run_hidden_sitecustomize()
WATCH = read_settings()
TRACER = Tracer(WATCH) if WATCH else None
if TRACER is not None:
    import atexit
    import threading

    threading.settrace(TRACER.on_call)
    atexit.register(sys.settrace, None)
    trace()
