version: 1
defaults: { model: openai/gpt-5 }
sandboxes:
  python:
    mounts:
      /a: { from: ., access: read-write }
      /b: { from: data, access: read-write }
      /c: { from: ../generated, access: read-write }
      /d: { from: ../node_modules/x, access: read-write }
      /fine: { from: ../out, access: read-write }
agents:
  main: { instruction: Help., tools: [python] }
