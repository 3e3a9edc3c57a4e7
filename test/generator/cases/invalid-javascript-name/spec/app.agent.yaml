version: 1
defaults: { model: openai/gpt-5 }
functions:
  delete: {}
  console: {}
  get-rate: {}
  print: {}
toolsets:
  rates: { tools: [get-rate] }
mcp:
  issue-tracker: { command: tracker }
sandboxes:
  script: { engine: quickjs, functions: [delete, console, rates, issue-tracker, print] }
agents:
  main: { instruction: Help., tools: [script] }
