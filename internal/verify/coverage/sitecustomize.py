"""Records which lines each test function runs, in any Python that has coverage.py.

Python imports this file at start-up, because its folder comes first on the
search path. So it works under every test runner, and writes only beside itself.
"""

import atexit
import importlib.machinery
import importlib.util
import json
import os
import sys

HERE = os.path.dirname(os.path.abspath(__file__))


def run_hidden_sitecustomize() -> None:
    others = [entry for entry in sys.path if os.path.abspath(entry) != HERE]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.loader is not None:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


def measure() -> None:
    if importlib.util.find_spec("coverage") is None:
        return
    root = os.environ["TWA_COVERAGE_ROOT"]
    meter = importlib.import_module("coverage").Coverage(
        data_file=None, config_file=False, include=[root + "/*"], omit=["*-packages/*"]
    )
    meter.set_option("run:dynamic_context", "test_function")
    meter.set_option("run:disable_warnings", ["no-data-collected"])

    def save() -> None:
        meter.stop()
        data = meter.get_data()
        files = {
            os.path.relpath(file, root): data.contexts_by_lineno(file)
            for file in data.measured_files()
        }
        with open(os.path.join(HERE, f"{os.getpid()}.json"), "w") as out:
            json.dump(files, out)

    meter.start()
    atexit.register(save)  # after start, so that it runs before coverage.py drops its data


run_hidden_sitecustomize()
measure()
