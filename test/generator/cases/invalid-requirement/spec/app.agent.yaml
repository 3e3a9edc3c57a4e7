version: 1
sandboxes:
  python:
    packages:
      - tiny=1.0
      - tiny @ https://example.com/tiny-1.0-py3-none-any.whl
      - tiny; python > "3"
      - tiny[a b]
      - tiny.whl
      - tiny-1.0-cp314-cp314-win_amd64.whl
agents:
  main: { model: openai/gpt-5, instruction: Help., tools: [python] }
