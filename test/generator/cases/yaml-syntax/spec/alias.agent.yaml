version: 1
defaults: { model: openai/gpt-5 }
root: main
agents:
  first: &common { instruction: Help. }
  main: *comon
