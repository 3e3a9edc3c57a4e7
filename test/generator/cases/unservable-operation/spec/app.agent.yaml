version: 1
apis:
  billing:
    openapi: ../billing.yaml
    operations: [searchInvoices, refundInvoice, addNote, "search*"]
agents:
  main: { model: openai/gpt-5, instruction: Help., tools: [billing] }
