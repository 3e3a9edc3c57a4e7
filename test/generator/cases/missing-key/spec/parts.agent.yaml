version: 1
defaults: { model: openai/gpt-5 }
models:
  fast: { provider: openai }
types:
  Id: { description: An id. }
mcp:
  files: {}
agents:
  main: { description: No kind. }
