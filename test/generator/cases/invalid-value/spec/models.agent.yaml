version: 1
root: a
models:
  shell:
    provider: openai
    name: ${MODEL}
    base_url: https://$HOST/v1
    headers: { X Team: blue, X-Note: "two\nlines", x-note: again }
  first: { provider: gemini, name: m, fallback: [second, thrid] }
  second: { provider: anthropic, name: { from_env: MODEL, default: "" }, fallback: [ollama/m, first] }
sandboxes:
  python: { functions: [web_search] }
agents:
  a: { model: first, instruction: Hi., tools: [web_search, python, b], settings: { temperature: 0 } }
  b: { model: openai/$MODEL, instruction: Hi. }
