version: 1
defaults: { model: openai/gpt-5 }
types:
  Id: { type: string, minimum: 1, client: true }
functions:
  count: { returns: { type: integer, default: 0 } }
root: main
agents:
  main: { sequence: [step], tools: [count], hooks: { before_model: [log] } }
  step: { instruction: Help. }
