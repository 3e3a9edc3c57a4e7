version: 1
apis:
  billing:
    openapi: ../billing.yaml
    operations: [listInvoice, "refnud*", "cancel*"]
agents:
  main: { model: openai/gpt-5, instruction: Help., tools: [billing] }
