version: 1
defaults: { model: openai/gpt-5 }
models:
  fast: { provider: antropic, name: claude }
root: main
agents:
  main: { instruction: Help., model: opnai/gpt-5 }
  other: { instruction: Help., model: google/gemini }
