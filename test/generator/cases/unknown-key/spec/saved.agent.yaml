version: 1
defaults: { model: openai/gpt-5 }
root: main
agents:
  main: { instruction: Draft., saveAs: draft }
  edit: { instruction: "Edit {draft}." }
