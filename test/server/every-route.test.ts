// What must hold of a turn, whichever route starts it.
import { setTimeout } from "node:timers/promises";
import { AdkError, type Llm, modelAgent } from "adk-gen";
import { describe, expect, test } from "vitest";
import { calls, scripted, tool } from "../support/agents.js";
import { piece, responding, whole } from "../support/chats.js";
import { AS_USER, runOf, served } from "../support/served.js";

const DONE = { text: "Done" };

function chat(text, state, background = false) {
  const messages = [{ id: crypto.randomUUID(), role: "user", parts: [{ type: "text", text }] }];
  return ["/apps/app/chat", { id: "s", trigger: "submit-message", messages, state, background }];
}

const ROUTES = {
  "a run": (text, stateDelta) => ["/run_sse", runOf(text, { stateDelta })],
  "a background run": (text, stateDelta) => ["/run_sse", runOf(text, { stateDelta, background: true })],
  "a chat": chat,
  "a chat in the background": (text, state) => chat(text, state, true),
  "AG-UI": (content, state) => {
    const messages = [{ id: crypto.randomUUID(), role: "user", content }];
    return ["/apps/app/ag-ui", { threadId: "s", runId: "r", messages, state }];
  },
  MCP: (message) => {
    const params = { name: "app", arguments: { message, session_id: "s" } };
    return ["/apps/app/mcp", { jsonrpc: "2.0", id: 1, method: "tools/call", params }];
  },
};

describe.each(Object.keys(ROUTES))("through %s,", (route) => {
  /** `say` gives the whole reply as text. Its `state` is JSON text. */
  async function serving(agent) {
    const server = await served(agent, AS_USER);
    const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
    const say = async (text: string, { state = "{}", signal = null } = {}) => {
      const [path, sent] = ROUTES[route](text, "STATE");
      const body = JSON.stringify(sent).replace('"STATE"', state);
      return (await fetch(server.url + path, { method: "POST", headers, body, signal })).text();
    };
    return { ...server, say };
  }

  test.skipIf(route === "MCP")("a large integer is never rounded, and a large number stays one", async () => {
    const { say, runner } = await serving(scripted("a", [DONE], { stateSchema: { n: { schema: {}, client: true } } }));
    await say("Hi", {
      state: '{"n":[9007199254740993,-1152921504606846976,600000000000000000000,0.30000000000000004]}',
    });
    expect(await runner.state()).toEqual({ n: ["9007199254740993", "-1152921504606846976", 6e20, 0.1 + 0.2] });
  });

  test("a call that ends soon after its client has left keeps its result", async () => {
    const leaving = new AbortController();
    const pay = tool("pay", () => {
      leaving.abort();
      return setTimeout(50, "R-1");
    });
    const { say, runner } = await serving(scripted("a", [calls("pay"), DONE], { tools: [pay] }));
    await expect(say("Hi", { signal: leaving.signal })).rejects.toThrow();
    await runner.idle();
    expect(await runner.results()).toEqual([{ result: "R-1" }]);
  });

  test("a reply that breaks off is kept, and only the operator learns why", async () => {
    const broken = [piece("Half a"), () => Promise.reject(new AdkError("model", "the ledger is locked"))];
    const { say, runner, errors } = await serving(responding("a", [broken]));
    const reply = await say("Hi");
    expect(errors).toMatchObject([{ error: { message: expect.stringContaining("ledger") } }]);
    expect(reply).toContain(errors[0].id);
    expect(reply).not.toContain("ledger");
    expect((await runner.events())[1]).toMatchObject({ interrupted: true, content: { parts: [{ text: "Half a" }] } });
  });

  test("the session goes on after a message that is too long for the model", async () => {
    const model: Llm = {
      name: "small",
      async *generateContent({ contents }) {
        if (JSON.stringify(contents).length > 20_000) throw new AdkError("model", "full", { code: "context_overflow" });
        yield whole(DONE);
      },
    };
    const { say } = await serving(modelAgent({ name: "a", model, instruction: "" }));
    expect(await say("word ".repeat(20_000))).toContain("the message is too long for the model");
    expect(await say("Hi")).toContain("Done");
  });
});
