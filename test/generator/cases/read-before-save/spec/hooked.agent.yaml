# No warning: the hook may set the key.
version: 1
agents:
  main: { model: openai/gpt-5, instruction: "Improve {draft}.", save_as: draft, hooks: { before_agent: [seed] } }
