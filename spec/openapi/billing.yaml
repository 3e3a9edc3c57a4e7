# The API of the samples in docs/apis.md.
openapi: 3.1.0
info: { title: Billing, version: "1" }
servers: [{ url: "https://billing.example.com/v1" }]
paths:
  /invoices:
    get:
      operationId: listInvoices
      summary: List a customer's invoices.
      parameters: [{ name: customer, in: query, required: true, schema: { type: string } }]
      responses:
        "200":
          description: The invoices, newest first.
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Invoice" } }
  /invoices/{id}/refunds:
    post:
      operationId: refundInvoice
      summary: Pay back some or all of an invoice.
      parameters: [{ name: id, in: path, required: true, schema: { type: string } }]
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, properties: { amount: { type: number, exclusiveMinimum: 0 } }, required: [amount] }
      responses:
        "204": { description: It is paid back. }
components:
  schemas:
    Invoice:
      type: object
      properties: { id: { type: string }, total: { type: number } }
      required: [id, total]
