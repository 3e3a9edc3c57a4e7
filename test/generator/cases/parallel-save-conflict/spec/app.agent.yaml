version: 1
defaults: { model: openai/gpt-5 }
root: main
agents:
  main: { parallel: [a, b, steps] }
  a: { instruction: Help., save_as: notes }
  b: { instruction: Help., save_as: notes }
  c: { instruction: Help., save_as: notes }
  steps: { sequence: [c] }
