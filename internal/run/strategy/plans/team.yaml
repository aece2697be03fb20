# The plan of --strategy team, after CodeR.
roles:
  reproducer:
    prompt: Show that the issue is real. Do not fix it.
    tools: [grep, smart_reader]
    sees: [brief]
    gives: reproducer
    steps: 5
    failure: localiser

  localiser:
    prompt: >-
      Find the code that must change to resolve the issue: its cause, wherever that occurs.
      If the code shown is enough, answer at once. Otherwise ask for all that you need in one reply.
    tools: [grep, smart_reader]
    sees: [brief, suspects]
    gives: places
    failure: editor

  editor:
    prompt: Resolve the issue correctly, in as few replies and words as you can. Act on what the others report.
    tools: [grep, smart_reader, smart_editor, submit]
    sees: [places, diff, tests]
    gives: edit

  verifier:
    prompt: >-
      Decide whether the change resolves the issue and breaks nothing. The tests and the reproducer
      have just run; run more only if they leave a doubt. Change nothing.
    tools: [bash, smart_reader]
    sees: [diff, tests]
    gives: verdict
    steps: 4
    failure: editor
