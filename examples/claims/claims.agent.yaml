# yaml-language-server: $schema=../../spec/schema.json
version: 1
imports: [./insurance.agent.yaml]
root: review

defaults:
  model: gemini/gemini-flash-latest
  limits: { tokens: 200000 }

state:
  customer_id: string

agents:
  review: { sequence: [load, settle_all] }
  load: { call: listClaims, args: { customer: customer_id }, save_as: claims }
  settle_all:
    map: { over: claims, as: claim, agent: settle }
    save_as: outcomes
  settle: { sequence: [scorer, decide] }
  scorer:
    instruction: "Judge claim {claim.id}, for {claim.cents} cents: {claim.text}"
    output: Score
    save_as: score
  decide:
    switch: { by: score.verdict, cases: { pay: pay, inspect: refer } }
  # A POST waits for approval unless the API says otherwise.
  pay: { call: payClaim, args: { id: claim.id, body: score.payout } }
  refer:
    instruction: Write one line that asks an inspector to look at claim {claim.id}.
    output: { fields: { note: string } }
