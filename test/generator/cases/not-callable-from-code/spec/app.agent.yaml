version: 1
defaults: { model: openai/gpt-5 }
toolsets:
  kit: { tools: [inner, exit_loop, search_memory] }
sandboxes:
  inner: { functions: [inner, exit_loop, transfer_to_agent, load_artifacts] }
  outer: { functions: [kit] }
agents:
  main: { instruction: Help., tools: [outer] }
