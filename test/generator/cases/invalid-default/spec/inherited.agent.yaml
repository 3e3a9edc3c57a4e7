version: 1
types:
  Count: { type: integer, default: 0 }
state:
  n: { type: Count, minimum: 5 }
agents:
  a: { model: openai/m, instruction: Hello. }
