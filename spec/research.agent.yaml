# yaml-language-server: $schema=schema.json
version: 1
root: pipeline

defaults:
  model: gemini/gemini-flash-latest

types:
  Passage:
    fields:
      id: string
      text: string
  Finding:
    description: One claim, and the passage that supports it.
    fields:
      claim: string
      source: { type: string, description: The passage's id. }
  Findings:
    fields:
      findings: list<Finding>
  Brief:
    fields:
      verdict: { enum: [go, no_go, unclear] }
      summary: { type: string, max_length: 400 }
      sources: list<string>

state:
  retrieved: { type: list<string>, default: [], description: The ids of the passages that searches have returned. }

functions:
  search:
    description: Find the passages of one collection that hold any word of the query.
    params:
      collection: { enum: [interviews, incidents] }
      query: { type: string, min_length: 1 }
    returns: list<Passage>

agents:
  pipeline:
    description: Weighs a product idea against what customers and operations have reported.
    sequence: [gather, editor]
  gather:
    parallel: [demand_researcher, risk_researcher]
  demand_researcher:
    instruction: Search the interviews for evidence that customers want this. Report only what a passage says.
    tools: [search]
    output: Findings
    save_as: demand
  risk_researcher:
    instruction: Search the incidents for what could go wrong with this. Report only what a passage says.
    tools: [search]
    output: Findings
    save_as: risks
  editor:
    history: none
    instruction: |
      Give a verdict on the idea, from these findings alone. Cite only these passages: {retrieved}
      Demand: {demand}
      Risks: {risks}
    output: Brief

tests:
  - name: joins both branches into a brief
    script:
      demand_researcher:
        - { call: search, args: { collection: interviews, query: offline } }
        - text: '{"findings": [{"claim": "Field teams lose signal daily.", "source": "interview-1"}]}'
      risk_researcher:
        - { call: search, args: { collection: incidents, query: offline } }
        - text: '{"findings": [{"claim": "Offline edits have overwritten newer ones.", "source": "incident-1"}]}'
      editor:
        - text: '{"verdict": "go", "summary": "Wanted, but merge edits.", "sources": ["incident-1", "interview-1"]}'
    turns:
      - user: Should we build an offline mode?
        expect:
          state: { retrieved: [incident-1, interview-1] }
          output: { verdict: go, summary: "Wanted, but merge edits.", sources: [incident-1, interview-1] }

  - name: has the editor correct a brief that does not fit its type
    script:
      demand_researcher: [{ text: '{"findings": []}' }]
      risk_researcher: [{ text: '{"findings": []}' }]
      editor:
        - text: '{"verdict": "maybe", "summary": "No evidence.", "sources": []}'
        - text: '{"verdict": "unclear", "summary": "No evidence.", "sources": []}'
    turns:
      - user: Should we add voice control?
        expect:
          output: { verdict: unclear, summary: No evidence., sources: [] }
