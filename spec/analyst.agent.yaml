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
