version: 1
defaults: { model: openai/gpt-5 }
sandboxes:
  python:
    env:
      API_KEY: not-a-real-key
      DB: postgres://app:example@db/app
      TOKEN: { from_env: TOKEN, default: placeholder }
      SORT_KEY: created_at
agents:
  main: { instruction: Help., tools: [python] }
