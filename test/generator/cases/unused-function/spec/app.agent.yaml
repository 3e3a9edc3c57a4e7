version: 1
defaults: { model: openai/gpt-5 }
functions:
  used: {}
  spare: {}
  old: {}
agents:
  main: { instruction: Help., tools: [used] }
