version: 1
defaults: { model: openai/gpt-5 }
root: main
agents:
  main: { instruction: Help. }
  island: { instruction: Help., transfer: [beyond] }
  beyond: { instruction: Help. }
