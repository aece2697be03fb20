# The plan of --strategy review, after MentatBot. Retrieval is the brief, which costs no call.
roles:
  planner:
    prompt: >-
      Plan the smallest correct fix for the issue, as a few numbered steps with no code.
      If the code shown is enough, answer at once. Otherwise ask for all that you need in one reply.
    tools: [grep, smart_reader]
    sees: [brief]
    gives: places
    steps: 5
    failure: editor

  editor:
    prompt: Resolve the issue by following the plan and any review, in as few replies and words as you can.
    tools: [smart_reader, smart_editor, submit]
    sees: [places, diff, tests]
    gives: edit

  reviewer:
    prompt: >-
      Review the change against the issue and the test results. Reject it only for a fault that you can
      name: a failing test, a case that it misses, or something that it breaks. Style is no fault.
    sees: [places, diff, tests]
    gives: verdict
    steps: 2
    failure: editor
