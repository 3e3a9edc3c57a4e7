version: 1
imports: [./orders.yaml, /etc/orders.agent.yaml, ./missing.agent.yaml]
