version: 1
defaults: { model: openai/gpt-5 }
functions:
  pay: { approval: always }
  refund: { approval: { when: is_large } }
sandboxes:
  python: { functions: [pay, refund] }
agents:
  main: { instruction: Help., tools: [python] }
