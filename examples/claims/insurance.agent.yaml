# yaml-language-server: $schema=../../spec/schema.json
# A library: it has no agents, and any spec of the team can import it.
version: 1

types:
  Score:
    fields:
      verdict: { enum: [pay, inspect] }
      payout: { fields: { cents: { type: integer, minimum: 1 } } }

apis:
  insurance:
    openapi: insurance.openapi.yaml
    base_url: { from_env: INSURANCE_URL, default: "http://127.0.0.1:8787" }
    operations: [listClaims, payClaim]
