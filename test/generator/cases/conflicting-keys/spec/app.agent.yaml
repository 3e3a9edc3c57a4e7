version: 1
defaults: { model: openai/gpt-5 }
types:
  Id: { type: string, enum: [a] }
mcp:
  files: { command: serve, url: "https://example.com" }
root: main
agents:
  main: { instruction: Help., sequence: [other] }
  other: { instruction: Help. }
