version: 1
defaults: { model: openai/gpt-5 }
types:
  2fast: string
state:
  my key: string
models:
  fast: { provider: openai, name: gpt-5, api_key_env: $KEY }
root: main
agents:
  main: { instruction: Help., hooks: { before_agent: [log it] } }
  user: { instruction: Help. }
  two words: { instruction: Help. }
