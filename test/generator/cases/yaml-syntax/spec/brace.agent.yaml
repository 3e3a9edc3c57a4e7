version: 1
defaults: { model: openai/gpt-5 }
agents:
  main:
    instruction: {topic} is the subject
