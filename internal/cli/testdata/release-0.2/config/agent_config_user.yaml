# The agent of twa's chat. `twa TASK` does not read this file.
agent:
  # A built-in prompt, or the path of your own Jinja file.
  system_template: system_prompt_user.j2
  llm_params:
    temperature: 0.5
  step_limit: 50  # model calls in one turn
  cost_limit: 0   # US dollars; 0 is no limit
  timeout: 0      # seconds; 0 is no limit
  # Also available: glob, think, bash_session.
  tools: [bash, grep, smart_reader, smart_editor, submit]
