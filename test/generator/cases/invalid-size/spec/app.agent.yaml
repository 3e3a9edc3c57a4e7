version: 1
defaults: { model: openai/gpt-5 }
sandboxes:
  python: { limits: { memory: 8GiB, output: 1024, disk: lots } }
agents:
  main: { instruction: Help., tools: [python] }
