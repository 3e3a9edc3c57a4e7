version: 1
defaults: { model: openai/gpt-5 }
models:
  fast: { provider: openai, name: gpt-5 }
root: main
agents:
  main: { instruction: Help., model: fsat }
  bare: { instruction: Help., model: gpt-5 }
  cut: { instruction: Help., model: openai/ }
