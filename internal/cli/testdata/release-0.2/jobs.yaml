defaults: {max_cost: 0.25, max_iterations: 2, check_timeout: 5m}
jobs:
  - id: perimeter
    task: Add perimeter.sh.
    setup: echo 14 >expected
    verify: ['test "$(sh perimeter.sh 3 4)" = "$(cat expected)"']
    paths: [perimeter.sh]
    commit: HEAD
    strategy: loop
    reruns: 2
  - id: syntax
    for_each: {files: "*", exclude: [CHANGES, .twa.yaml]}
    task: Mend the syntax of {item}
    verify: sh -n {item}
    paths: "{item}"
  - id: lint-{item}
    for_each: {items: [area.sh]}
    runbook: lint
    with: {linter: sh -n}
