version: 1
types: { Id: string }
imports: [./a.agent.yaml]
