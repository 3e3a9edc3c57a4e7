version: 1
defaults: { model: openai/gpt-5 }
root: main
agents:
  main: { sequence: [early, both, late] }
  early: { instruction: "Use {draft} and {notes?}." }
  both: { parallel: [write, beside] }
  write: { instruction: Write., save_as: draft }
  beside: { instruction: "Read {draft}.", save_as: notes }
  late: { instruction: "Use {draft}." }
