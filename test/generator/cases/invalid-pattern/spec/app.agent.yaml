version: 1
defaults: { model: openai/gpt-5 }
types:
  A: { type: string, pattern: "[a-" }
  B: { type: string, pattern: "(?P<id>x)" }
  C: { type: string, pattern: "*.csv" }
agents:
  main: { instruction: Help. }
