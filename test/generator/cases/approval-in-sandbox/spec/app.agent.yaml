version: 1
defaults: { model: openai/gpt-5 }
functions:
  pay: { approval: always }
  refund: { approval: { when: is_large } }
sandboxes:
  python: { engine: native, clock: true, functions: [pay, refund] }
agents:
  main: { instruction: Help., tools: [python] }
