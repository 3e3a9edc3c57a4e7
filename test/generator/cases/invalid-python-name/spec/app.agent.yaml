version: 1
defaults: { model: openai/gpt-5 }
functions:
  get-rate: {}
  class: {}
  print: {}
  rate: { params: { per-day: number } }
sandboxes:
  python: { functions: [get-rate, class, print, rate] }
agents:
  main: { instruction: Help., tools: [python] }
