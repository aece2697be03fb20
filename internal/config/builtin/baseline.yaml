# A plain shell-only agent, to measure the savings against. It ends on a text answer.
agent:
  system_template: system_prompt_baseline.j2
  instance_template: |-
    <issue>
    {{task}}
    </issue>
  llm_params:
    temperature: 0.0
  step_limit: 100
  tools: [bash]
  savings:
    brief: false
    outlines: false
    distill: false
    dedupe: false
    tolerant_edits: false
    gate: false
