# The test fails in about half of its runs.
jobs:
  - id: tag-order
    runbook: flaky
    with: {test: python3 -m unittest tests.test_tags}
