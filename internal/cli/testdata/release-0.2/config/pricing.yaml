anthropic/claude-sonnet-4-6: {input: 10, output: 50, cache_read: 1, cache_write: 12.5}
