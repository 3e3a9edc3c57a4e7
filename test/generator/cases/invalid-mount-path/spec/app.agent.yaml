version: 1
defaults: { model: openai/gpt-5 }
sandboxes:
  python:
    mounts:
      data: { from: data }
      /a/../b: { from: data }
      /: { from: data }
      /lib/python: { from: data }
      /tmp: { from: data }
      /in/: { from: data }
agents:
  main: { instruction: Help., tools: [python] }
