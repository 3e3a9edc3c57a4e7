version: 1
defaults: { model: openai/gpt-5 }
state:
  score?: integer
root: main
agents:
  main: { instruction: Rate., save_as: score }
  b: { instruction: Rate., output: number, save_as: score }
  fine: { instruction: Rate., output: integer, save_as: score }
