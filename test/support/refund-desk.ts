import { stringify } from "yaml";
import { packageFile } from "../../runtime/machine/package-file.js";

export const DESK = "spec/desk.agent.yaml";

const TOOLS = ["ledger", "refund", "notes", "clerk"];

/** A project whose sandboxes list a toolset, a function that may need approval, an MCP server and an agent. */
export function refundDesk(tests?: object[]) {
  const spec = {
    version: 1,
    root: "desk",
    defaults: { model: "openai/unused" },
    state: { paid: { type: "integer", default: 0 } },
    functions: {
      look: { description: "Look.", params: { id: "integer", "note?": "string" }, returns: "integer" },
      stamp: { description: "Stamp.", returns: "string" },
      refund: { description: "Refund.", params: { cents: "integer" }, returns: "integer", approval: { when: "large" } },
    },
    toolsets: { ledger: { tools: ["look", "stamp"] } },
    mcp: { notes: { command: process.execPath, args: [packageFile("test/mcp/plain-server.mjs"), "errs"] } },
    sandboxes: { python: { functions: TOOLS }, js: { engine: "quickjs", mode: "repl", functions: TOOLS } },
    agents: {
      desk: { instruction: "Help.", tools: ["python", "js", "stamp"] },
      clerk: { description: "Checks.", instruction: "Check.", tools: ["refund"] },
    },
    tests,
  };
  const handlers = `export default {
  look: ({ id }) => { if (id < 0) throw new Error("no order " + id); return id * 2; },
  stamp: () => "stamped",
  large: ({ cents }) => cents >= 100,
  refund: ({ cents }, ctx) => (ctx.state.update("paid", (paid) => paid + cents), cents),
};`;
  return { [DESK]: stringify(spec, { aliasDuplicateObjects: false }), "spec/desk.handlers.ts": handlers };
}

export const python = (code: string) => ({ call: "python", args: { code } });
export const js = (code: string) => ({ call: "js", args: { code } });
