version: 1
defaults: { model: openai/gpt-5 }
root: main
agents:
  main: { loop: { agents: [inner] } }
  inner: { loop: { agents: [step] } }
  step: { instruction: Try., tools: [exit_loop] }
