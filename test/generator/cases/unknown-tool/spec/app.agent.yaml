version: 1
defaults: { model: openai/gpt-5 }
functions:
  search: {}
toolsets:
  all: { tools: [saerch] }
agents:
  main: { instruction: Help., tools: [serch, exit_lop, transfer_to_agent, all] }
