version: 1
default: { model: openai/gpt-5 }
type:
  Id: string
state:
  id: Id
function:
  search: {}
agents:
  main: { instruction: Help., tools: [search] }
