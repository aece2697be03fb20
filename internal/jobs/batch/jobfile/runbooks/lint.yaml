with:
  linter: # a command that takes a path, and fails if it finds anything
  test: "true"
  item: .
task: |
  Fix the lint findings in {item}

  Keep the behaviour. Do not silence a finding or change the linter's settings.
verify:
  - "{linter} {item}"
  - "{test}"
paths: "{item}"
