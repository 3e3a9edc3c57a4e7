version: 2
defaults:
  model: openai/gpt-5
  settings: { temperature: 3 }
models:
  local: { provider: ollama, name: qwen, base_url: "localhost:11434" }
types:
  Release: { enum: [010, a] }
functions:
  pay: { approval: never }
root: main
agents:
  main: { instruction: Help., history: non, tools: [pay, pay] }
  steps: { sequence: [] }
