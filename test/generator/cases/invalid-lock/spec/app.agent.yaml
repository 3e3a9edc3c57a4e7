version: 1
sandboxes:
  python:
    packages:
      - tiny
agents:
  main: { model: openai/gpt-5, instruction: Help., tools: [python] }
