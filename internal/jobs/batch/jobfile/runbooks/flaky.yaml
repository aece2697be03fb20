with:
  test: # the command that runs the flaky test once
task: |
  Fix the flaky test: {test}

  Find why it fails only at times, and remove that cause, in the code or in the test.
  Do not skip, retry or weaken the test, or add sleeps.
  In your explanation, name the cause and what you ruled out.
verify: "{test}"
flaky: true
