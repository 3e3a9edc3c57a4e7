version: 1
defaults: { model: openai/gpt-5 }
sandboxes:
  python:
    mounts:
      /all: { from: .. }
      /store: { from: ../.adk-gen }
      /file: { from: ../out/../.adk-gen/backup }
agents:
  main: { instruction: Help., tools: [python] }
