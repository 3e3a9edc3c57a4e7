# yaml-language-server: $schema=schema.json
version: 1

types:
  Order:
    fields:
      id: string
      cents: integer

state:
  refunded: { type: list<string>, default: [], description: "The orders that have been paid back, in order." }

functions:
  list_returns:
    description: List the orders whose goods have come back.
    returns: list<Order>
  refund:
    description: Pay an order back.
    params:
      order_id: string
      cents: { type: integer, minimum: 1 }
    returns: { type: string, description: The receipt's number. }
    approval: { when: is_large }

# One of the two is enough for an application.
sandboxes:
  python:
    functions: [list_returns, refund]
  javascript:
    engine: quickjs
    functions: [list_returns, refund]

agents:
  clerk:
    model: gemini/gemini-flash-latest
    instruction: Refund the returned orders with one script. If a refund is denied, go on with the others.
    tools: [python, javascript]

tests:
  - name: pauses Python at each large refund, and goes on after a denial
    script:
      clerk:
        - call: python
          args:
            code: |
              receipts, denied = [], []
              for order in list_returns():
                  print("Refunding", order["id"])
                  try:
                      receipts.append(refund(order["id"], order["cents"]))
                  except HostFunctionError:
                      denied.append(order["id"])
              {"receipts": receipts, "denied": denied}
        - echo: true
    turns: &turns
      - user: Refund the returns.
        expect:
          calls: [{ call: refund, args: { order_id: A-1 } }]
          paused: true
          state: { refunded: [A-1] }
      - approve: false
        expect:
          paused: true
          state: { refunded: [A-1, A-3] }
      - approve: true
        expect:
          text: { contains: '"denied":["A-2"]' }
          state: { refunded: [A-1, A-3, A-4, A-5] }

  - name: does the same in JavaScript
    script:
      clerk:
        - call: javascript
          args:
            code: |
              const receipts = [], denied = [];
              for (const { id, cents } of await list_returns()) {
                console.log("Refunding", id);
                try {
                  receipts.push(await refund({ order_id: id, cents }));
                } catch {
                  denied.push(id);
                }
              }
              return { receipts, denied };
        - echo: true
    turns: *turns
