version: 1
defaults: { model: openai/gpt-5 }
root: main
agents:
  main: { instructions: Help. }
  other: { instruction: Help., colour: red }
  comma: { instruction: Be brief, be kind }
