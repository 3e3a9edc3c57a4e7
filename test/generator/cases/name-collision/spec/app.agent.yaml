version: 1
defaults: { model: openai/gpt-5 }
types:
  order_line: string
  OrderLine: string
  SearchArgs: string
  date: string
  Pair: { fields: { a: string, a?: string } }
functions:
  search: {}
  exit_loop: {}
root: main
agents:
  main: { instruction: Help., hooks: { before_model: [search] } }
  search: { instruction: Help. }
