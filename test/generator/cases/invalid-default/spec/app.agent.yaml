version: 1
defaults: { model: openai/gpt-5 }
state:
  count: { type: integer, default: 1.5 }
  low: { type: number, minimum: 1, default: 0 }
  tone: { enum: [dry, warm], default: wram }
  day: { type: date, default: 2024-02-30 }
  tags: { type: list<string>, default: [a, 1] }
  name: { type: string, default: null }
agents:
  main: { instruction: Help. }
