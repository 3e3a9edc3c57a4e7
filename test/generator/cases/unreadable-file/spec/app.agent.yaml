version: 1
defaults: { model: openai/gpt-5 }
root: main
agents:
  main: { instruction: { file: missing.md } }
  folder: { instruction: { file: . } }
