version: 1
defaults: { model: openai/gpt-5 }
functions:
  ping:
  slow: { long_running: yes }
root: main
agents:
  main: { instruction: Help., tools: ping, limits: { turns: "5" } }
  number: { instruction: 42 }
  brace: { instruction: {topic} }
