version: 1
root: main
agents:
  main: { instruction: Help. }
  other: { instruction: Help., history: some }
