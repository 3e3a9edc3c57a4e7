version: 1
defaults: { model: openai/m }
types:
  Customer:
    fields: { name: string, tier: { enum: [gold, silver] }, age: integer, active: boolean, nickname?: string, tags?: list<string> }
state:
  customer: Customer
functions:
  greet: { params: { name: string, times?: integer }, returns: string }
root: main
agents:
  main: { instruction: "Greet {customer.nickname}, or {customer.nickname?}.", tools: [greet] }
