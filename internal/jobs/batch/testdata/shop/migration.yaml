# A job for each package.
jobs:
  - id: utcnow
    runbook: migration
    for_each: {packages: "*"}
    with:
      change: Replace the deprecated datetime.utcnow() with times that know their zone.
      old: 'utcnow\('
      test: python3 -m unittest tests.test_orders
