version: 1
defaults: { model: openai/gpt-5 }
agents:
  steps: { sequence: [a, b] }
  a: { instruction: Help. }
  b: { instruction: Help. }
