version: 1
defaults: { model: openai/gpt-5 }
types:
  Station: { fields: { id: int, near: list<Staton> } }
  Piece: list<lis>
state:
  home: Nowhere | null
functions:
  find: { params: { q: strng }, returns: station }
agents:
  main: { instruction: Help., output: Report, save_as: home }
