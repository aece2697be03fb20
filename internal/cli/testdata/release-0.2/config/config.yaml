step_limit: 12
cost_limit: 0.50
timeout: 15m
llm_params: {max_output_tokens: 2000, extra_headers: {X-Team: billing}}
verify:
  - test "$(sh area.sh 3 4)" = 12
request_timeouts: {connect: 20s, first_byte: 10m, silence: 2m}
savings: {outlines: false}
sandbox: {mode: on, no_network: false, allow_read: [pricing.yaml]}
language_servers: false
embeddings: false
mcpServers:
  db: {command: db-mcp, args: [--read-only], includeTools: [query], disabled: true}
test_budget: 2m
cheap_summaries: true
keep_cache_alive: false
