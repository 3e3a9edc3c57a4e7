version: 1
sandboxes:
  python:
    packages:
      - tiny
      - other>=2
agents:
  main: { model: openai/gpt-5, instruction: Help., tools: [python] }
