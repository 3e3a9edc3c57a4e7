version: 1
defaults: { model: openai/gpt-5 }
agents:
  a: { instruction: Help. }
  b: { instruction: Help. }
