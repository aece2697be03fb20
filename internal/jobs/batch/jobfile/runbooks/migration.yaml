with:
  change: # what to do, in words
  old: # an extended regular expression that matches what must go
  test:
  item: .
task: |
  Migrate {item}

  {change}

  Keep the behaviour, and change nothing else.
verify:
  - "git grep --untracked -nE -e {old} -- {item} || status=$?; test \"$status\" = 1"
  - "{test}"
paths: "{item}"
