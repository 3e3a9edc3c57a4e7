# yaml-language-server: $schema=../spec/schema.json
version: 1

sandboxes:
  python:
    engine: native
    mode: repl
    artifacts: read-write
    clock: true
    packages: [pandas, matplotlib, openpyxl]
    limits: { memory: 1GiB }

agents:
  analyst:
    description: Answers questions about an attached workbook, with a chart and a workbook of its own.
    model: gemini/gemini-flash-latest
    instruction: |
      Answer from the attached files. Compute every figure with pandas, draw a
      chart where it helps, and write any table that you produce to /artifacts.
    tools: [python]

tests:
  - name: gives back a chart and a workbook
    script:
      analyst:
        - call: python
          args:
            code: |
              import pandas as pd

              sales = pd.read_excel("/artifacts/Sales 2026.xlsx")
              totals = (sales.units * sales.price).groupby(sales.region).sum()
              totals.plot.bar()
              totals.to_excel("/artifacts/totals.xlsx")
              totals["north"]
        - echo: true
    turns:
      - user: What was the north's revenue?
        attach: [Sales 2026.xlsx]
        expect:
          text: { matches: "40,?722\\.5" }
          artifacts: [figure-1.png, totals.xlsx]
