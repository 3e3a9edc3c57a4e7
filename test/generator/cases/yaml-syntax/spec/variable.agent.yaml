version: 1
models:
  main: { provider: openai, name: ${MODEL} }
