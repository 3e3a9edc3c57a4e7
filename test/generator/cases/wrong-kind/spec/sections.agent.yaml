version: 1
defaults: { model: openai/gpt-5 }
types: [Id]
models: [fast]
state: { id: Id }
agents:
  main: { instruction: Help., model: fast }
