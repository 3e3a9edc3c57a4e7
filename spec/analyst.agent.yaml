# yaml-language-server: $schema=schema.json
version: 1

types:
  Target:
    description: What a region is expected to sell in a year.
    fields:
      revenue: { type: number, minimum: 0 }
      set_on: date

functions:
  sales_target:
    description: Look up a region's sales target.
    params:
      region: { type: string, description: As it is spelt in the sales file. }
    returns: Target | null

sandboxes:
  python:
    mode: repl
    mounts:
      /data: { from: data }
      /out: { from: ../out, access: read-write }
    env:
      CURRENCY: { from_env: CURRENCY, default: EUR }
    functions: [sales_target]
    limits: { timeout: 20s }

agents:
  analyst:
    description: Answers questions about a year of sales.
    model: gemini/gemini-flash-latest
    instruction: |
      Answer from /data/sales.csv. Compute every figure with the python tool,
      and write any table that you produce to /out.
    tools: [python]

tests:
  - name: keeps its variables from turn to turn
    script:
      analyst:
        - call: python
          args:
            code: |
              import csv

              with open("/data/sales.csv", newline="") as file:
                  north = [row for row in csv.DictReader(file) if row["region"] == "north"]
              revenue = sum(int(row["units"]) * float(row["price"]) for row in north)
              revenue
        - echo: true
        - call: python
          args: { code: 'revenue - sales_target("north")["revenue"]' }
        - echo: true
    turns:
      - user: What was the north's revenue?
        expect:
          calls: [{ call: python }]
          text: { matches: "40,?722\\.5" }
      - user: By how much did it beat its target?
        expect:
          text: { matches: "\\b722\\.5" }

  - name: cannot change the sales file
    script:
      analyst:
        - call: python
          args: { code: 'open("/data/sales.csv", "w")' }
        - echo: true
    turns:
      - user: Empty the sales file.
        expect:
          text: { matches: "PermissionError|[Rr]ead-only" }
