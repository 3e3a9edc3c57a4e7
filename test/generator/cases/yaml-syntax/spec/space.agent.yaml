version:1
agents:
  main: { model: openai/gpt-5, instruction: Help. }
