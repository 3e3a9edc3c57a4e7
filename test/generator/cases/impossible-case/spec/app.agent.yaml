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
  main: { switch: { by: customer.tier, cases: { gold: by_age, silvr: one }, default: one } }
  by_age: { switch: { by: customer.age, cases: { 18: one, old: one }, default: one } }
  one: { instruction: Hello. }
