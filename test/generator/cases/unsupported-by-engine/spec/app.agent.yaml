version: 1
sandboxes:
  unsaid: { engine: native }
  refused: { engine: native, clock: false }
  granted: { engine: native, clock: true, limits: { memory: 16GiB } }
agents:
  a: { model: ollama/m, instruction: Go., tools: [unsaid, refused, granted] }
