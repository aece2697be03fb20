jobs:
  - id: spelling
    repo: file:///notes.git
    for_each: {items: [a.txt, b.txt]}
    task: Write colour in {item}
    verify: grep -q colour {item}
