export const FILES = {
  "spec/shared/money.agent.yaml": "version: 1\ntypes:\n  Cents: { type: integer, minimum: 0 }\n  Unused: string\n",
  "spec/shared/orders.agent.yaml": `version: 1
imports: [./money.agent.yaml]
defaults: { model: openai/small, limits: { turns: 7 } }
state: { region: { type: string, default: eu } }
functions:
  total: { params: { id: string }, returns: Cents }
sandboxes:
  python: { mounts: { /data: { from: ./data } }, functions: [total] }
agents:
  clerk: { instruction: { file: clerk.md }, tools: [total, python] }
`,
  "spec/shared/clerk.md": "Serve {region}.",
  "spec/shared/data/note.txt": "from the library",
  "spec/shared/orders.handlers.ts": `import type { OrdersHandlers } from "../../generated/orders.js";
class Orders implements OrdersHandlers {
  #cents = 42;
  total() { return this.#cents; }
  half() { return -1; }
}
export default new Orders();
`,
  "spec/shop.agent.yaml": `version: 1
imports: [./shared/orders.agent.yaml, shared/money.agent.yaml]
defaults: { model: openai/large }
functions:
  half: { params: { cents: Cents }, returns: Cents }
agents:
  front: { instruction: "Sell in {region}.", tools: [half, python, clerk] }
tests:
  - name: uses both files' handlers
    script:
      front:
        - { call: python, args: { code: "[total('a'), open('/data/note.txt').read()]" } }
        - echo: true
        - { call: half, args: { cents: 42 } }
        - echo: true
    turns:
      - { user: Go, expect: { text: { contains: '[42,"from the library"]' } } }
      - { user: Go, expect: { text: '{"result":21}' } }
`,
  "spec/shop.handlers.ts": `import type { ShopHandlers } from "../generated/shop.js";
export default { half: ({ cents }) => cents / 2 } satisfies ShopHandlers;
`,
};
