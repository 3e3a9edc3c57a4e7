version: 1
root: main
defaults: { model: openai/gpt-5 }
functions:
  pay: { approval: always }
  refund: { approval: { when: is_large } }
toolsets:
  desk: { tools: [refund] }
mcp:
  tracker: { command: tracker, approval: always }
sandboxes:
  native: { engine: native, clock: true, functions: [pay, desk, tracker, steps, free] }
  python: { functions: [pay, desk, tracker] }
agents:
  main: { instruction: Help., tools: [native] }
  steps: { sequence: [coder] }
  coder: { instruction: Code., tools: [python] }
  free: { custom: true }
