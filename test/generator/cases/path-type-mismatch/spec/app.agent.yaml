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
  main: { sequence: [wrong, lacking, single, optional, whole, rounds] }
  wrong: { call: greet, args: { name: customer.age } }
  lacking: { call: greet, args: { name: customer.nickname } }
  single: { map: { over: customer.name, as: letter, agent: one } }
  optional: { map: { over: customer.tags, as: tag, agent: counted } }
  counted: { call: greet, args: { name: tag, times: tag } }
  whole: { switch: { by: customer, cases: { gold: one } } }
  rounds: { loop: { agents: [one], max_rounds: 3, until: customer.tier } }
  one: { instruction: Hello. }
