version: 1
defaults: { model: openai/gpt-5 }
functions:
  a: { timeout: 30 }
  b: { timeout: 5 minutes }
  c: { timeout: 0s }
  d: { timeout: 25h }
agents:
  main: { instruction: Help. }
