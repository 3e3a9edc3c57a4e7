version: 1
defaults: { model: openai/gpt-5 }
version: 1
root: main
agents:
  main: { instruction: Help., "instruction": Again. }
  main: { instruction: Help. }
