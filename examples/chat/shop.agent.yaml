# yaml-language-server: $schema=../../spec/schema.json
version: 1

functions:
  refund:
    description: Refund one of the user's orders.
    params: { order: string }
    returns: string
    approval: always

sandboxes:
  python:
    mode: repl
    artifacts: read-write

agents:
  shop:
    description: Answers questions about attached sales files, and refunds orders.
    model: gemini/gemini-flash-latest
    instruction: Compute every figure with Python, and write any chart to /artifacts as SVG.
    tools: [python, refund]
