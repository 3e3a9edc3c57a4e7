version: 1
defaults: { model: openai/gpt-5 }
state:
  topic: string
  user:name: string
root: main
agents:
  main:
    instruction: |
      Write {{topc}} on {topc}
      for {name}, in {tone?}.
  filed: { instruction: { file: prompt.md } }
