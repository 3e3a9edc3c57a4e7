version: 1
defaults: { model: openai/gpt-5 }
toolsets:
  team: { tools: [boss] }
root: main
agents:
  main: { sequence: [main] }
  a: { parallel: [b] }
  b: { loop: { agents: [a], max_rounds: 2 } }
  boss: { instruction: Lead., tools: [team] }
  ping: { instruction: Help., transfer: [pong] }
  pong: { instruction: Help., transfer: [ping] }
