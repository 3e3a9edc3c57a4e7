version: 1
sandboxes:
  python:
    packages:
      - tiny-1.0-py3-none-any.whl
agents:
  main: { model: openai/gpt-5, instruction: Help., tools: [python] }
