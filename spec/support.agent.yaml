# yaml-language-server: $schema=schema.json
version: 1
root: front_desk

defaults:
  model: gemini/gemini-flash-latest

types:
  Order:
    fields:
      id: string
      item: string
      paid_cents: integer
      status: { enum: [packing, shipped, delivered] }

state:
  customer_id: { type: string, description: Set by the application after sign-in. The model never chooses it. }
  user:refunded_cents: { type: map<integer>, default: {}, description: What has been paid back on each order. }

functions:
  list_orders:
    description: List this customer's orders.
    returns: list<Order>
  refund:
    description: Pay back part or all of one of this customer's orders.
    params:
      order_id: string
      cents: { type: integer, minimum: 1 }
    returns:
      fields:
        refundable_cents: { type: integer, description: What is left to refund. }
    approval: { when: exceeds_allowance }

agents:
  front_desk:
    description: Answers questions about orders.
    instruction: Answer questions about the customer's orders. Hand requests for money back to billing.
    tools: [list_orders]
    transfer: [billing]
  billing:
    description: Refunds orders.
    instruction: |
      Find the order, and refund what the customer is owed. If a refund is denied, say so and do not try again.
      Hand anything else back to the front desk.
    tools: [list_orders, refund]
    transfer: [front_desk]

tests:
  - name: shows a customer only their own orders
    state: { customer_id: c-2 }
    script:
      front_desk: [{ call: list_orders }, { echo: true }]
    turns:
      - user: What have I ordered?
        expect:
          text: { matches: "^(?![^]*kettle)[^]*lamp" }
          not_called: [refund]

  - name: pays a small refund at once, and asks when they add up
    state: { customer_id: c-1 }
    script:
      front_desk:
        - &to_billing { call: transfer_to_agent, args: { agent_name: billing } }
      billing:
        - { call: refund, args: { order_id: A-100, cents: 1500 } }
        - text: I have refunded 15 euros.
        - { call: refund, args: { order_id: A-100, cents: 1000 } }
    turns:
      - user: My kettle is scratched. Can I have 15 euros back?
        expect:
          state: { "user:refunded_cents": { A-100: 1500 } }
      - user: It is dented too. Another 10, please.
        expect: { paused: true }

  - name: pays a large refund once it is approved
    state: { customer_id: c-1 }
    script:
      front_desk: [*to_billing]
      billing:
        - &full_refund { call: refund, args: { order_id: A-100, cents: 6400 } }
        - text: I have refunded 64 euros.
    turns:
      - &asks_for_full_refund
        user: My kettle leaks. I want my money back.
        expect:
          calls: [*full_refund]
          paused: true
          state: { "user:refunded_cents": {} }
      - approve: true
        expect:
          state: { "user:refunded_cents": { A-100: 6400 } }

  - name: pays nothing when the refund is denied
    state: { customer_id: c-1 }
    script:
      front_desk: [*to_billing]
      billing: [*full_refund, { text: "I am sorry, the refund was declined." }]
    turns:
      - *asks_for_full_refund
      - approve: false
        expect:
          state: { "user:refunded_cents": {} }
