version: 1
defaults: { model: openai/gpt-5 }
root: mian
functions:
  search: {}
agents:
  main: { sequence: [writr, search] }
  writer: { instruction: Write., transfer: [nobody] }
  again: { loop: { agents: [Writer], max_rounds: 2 } }
