version: 1
defaults: { model: openai/gpt-5 }
sandboxes:
  python:
    mounts:
      /data: { from: data }
      /data/raw: { from: data }
      /database: { from: data }
      /a/b: { from: data }
      /a: { from: data }
agents:
  main: { instruction: Help., tools: [python] }
