version: 1
defaults: { model: openai/gpt-5 }
types:
  Self: Self
  Chain: { fields: { next: Chain } }
  Tree: { fields: { children: list<Tree> } }
  Gap: { type: integer, minimum: 1.2, maximum: 1.8 }
  Short: { type: string, min_length: 3, max_length: 2 }
agents:
  main: { instruction: Help. }
