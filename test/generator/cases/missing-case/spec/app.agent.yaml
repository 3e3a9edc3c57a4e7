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
  main: { switch: { by: customer.tier, cases: { gold: by_name } } }
  by_name: { switch: { by: customer.name, cases: { Ada: by_flag } } }
  by_flag: { switch: { by: customer.active, cases: { true: one } } }
  one: { instruction: Hello. }
