version: 1
defaults: { model: openai/gpt-5 }
functions:
  slow: { long_running: true }
  inner: { idempotent: true }
  both: { idempotent: true }
sandboxes:
  python:
    functions: [slow, inner, both]
    limits: { sessions: 4 }
    mounts:
      /data: { from: data, shared: true }
agents:
  main: { instruction: Help., tools: [python, both] }
