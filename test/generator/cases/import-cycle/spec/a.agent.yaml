version: 1
imports: [./b.agent.yaml]
