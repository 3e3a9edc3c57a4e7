version: 1
state:
  names: list<string>
root: main
agents:
  main: { sequence: [each, greeter] }
  each: { map: { over: names, as: name, agent: greeter } }
  greeter: { model: openai/m, instruction: "Greet {name}." }
