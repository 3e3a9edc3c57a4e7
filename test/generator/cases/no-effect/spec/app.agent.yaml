version: 1
defaults: { model: openai/gpt-5 }
functions:
  slow: { long_running: true }
sandboxes:
  python:
    functions: [slow]
    limits: { sessions: 4 }
    mounts:
      /data: { from: data, shared: true }
agents:
  main: { instruction: Help., tools: [python] }
