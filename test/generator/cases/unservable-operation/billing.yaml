openapi: 3.0.3
servers: [{ url: "https://billing.example.com" }]
paths:
  /invoices:
    get: { operationId: listInvoices }
  /search:
    get:
      operationId: searchInvoices
      requestBody:
        required: true
        content: { application/json: {} }
  /refunds:
    post:
      operationId: refundInvoice
      requestBody:
        content:
          application/json:
            schema: { $ref: "https://example.com/refund.json" }
  /notes:
    post:
      operationId: addNote
      parameters: [{ $ref: "#/components/parameters/Lost" }]
