version: 1
defaults: { model: openai/gpt-5 }
types:
  A: string[]
  B: string?
  C: map<string, integer>
  D: list
  E: list<string
  F: string |
  G: ""
agents:
  main: { instruction: Help. }
