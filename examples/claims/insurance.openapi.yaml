openapi: 3.1.0
info: { title: Insurance, version: "1" }
paths:
  /claims:
    get:
      operationId: listClaims
      summary: List a customer's open claims.
      parameters:
        - { name: customer, in: query, required: true, schema: { type: string } }
      responses:
        "200":
          description: The claims, oldest first.
          content:
            application/json:
              schema: { type: array, items: { $ref: "#/components/schemas/Claim" } }
  /claims/{id}/payouts:
    post:
      operationId: payClaim
      summary: Pay a claim out.
      parameters:
        - { name: id, in: path, required: true, schema: { type: string } }
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [cents]
              properties:
                cents: { type: integer, minimum: 1 }
      responses:
        "201":
          description: The payout.
          content:
            application/json:
              schema: { type: object, properties: { receipt: { type: string } } }
components:
  schemas:
    Claim:
      type: object
      required: [id, text, cents]
      properties:
        id: { type: string }
        text: { type: string }
        cents: { type: integer }
