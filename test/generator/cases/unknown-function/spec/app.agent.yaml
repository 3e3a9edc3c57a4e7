version: 1
defaults: { model: openai/gpt-5 }
functions:
  search: {}
sandboxes:
  python: { functions: [serch, search_memroy] }
agents:
  main: { instruction: Help., tools: [python] }
