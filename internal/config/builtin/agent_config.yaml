# The agent of `twa TASK`.
agent:
  system_template: system_prompt.j2
  instance_template: |-
    <issue>
    {{task}}
    </issue>
  llm_params:
    temperature: 0.0
  step_limit: 30
  tools: [bash, grep, smart_reader, smart_editor, submit]
