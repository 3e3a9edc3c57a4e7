version: 1
apis:
  billing:
    openapi: ../billing.yaml
    operations: ["*"]
agents:
  main: { model: openai/gpt-5, instruction: Help., tools: [billing] }
