version: 1
defaults: { model: openai/gpt-5 }
functions:
  search: {}
sandboxes:
  python: { functions: [serch, main, exit_loop] }
agents:
  main: { instruction: Help., tools: [python] }
