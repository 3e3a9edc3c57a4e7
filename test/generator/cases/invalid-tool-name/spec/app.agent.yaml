version: 1
defaults: { model: openai/gpt-5 }
functions:
  files.read: {}
  größe: {}
  aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa: {}
agents:
  main: { instruction: Help. }
