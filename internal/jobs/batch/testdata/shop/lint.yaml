# A job for each file. Those that are clean cost nothing.
jobs:
  - id: lint
    runbook: lint
    for_each: {files: "shop/*.py"}
    with:
      linter: ruff check --select F,E7
      test: python3 -m unittest tests.test_orders
