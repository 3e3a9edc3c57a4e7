import { expect } from "vitest";
import { ownVersion, packageFile } from "../../runtime/machine/package-file.js";
import { analystFiles } from "../support/example.js";
import { greetingProvider } from "../support/greeting-provider.js";
import { newDatabase, POSTGRES } from "../support/stores.js";

export const PEERS = ["pg", "@anthropic-ai/sdk", "@opentelemetry/api", "@opentelemetry/sdk-trace-node"];

/** A program that uses each part of the library that loads a package or a file, with an entry for each bundler. */
export const PROBE_FILES = {
  ...analystFiles(),
  "spans.ts": "export const spanNames = (): string[] => [];",
  "probe.ts": `
    import * as adk from "adk-gen";
    import { createHandler } from "adk-gen/server";
    import { createAnalyst } from "./generated/analyst";
    import { spanNames } from "./spans";
    import handlers from "./spec/analyst.handlers";

    const code = "len(open('/data/sales.csv').readlines())";
    const script = adk.scriptedModel({ analyst: [{ call: "python", args: { code } }, { echo: true }] });
    const analyst = createAnalyst({ handlers, model: script });

    async function answer(agent: adk.Agent, store?: adk.Store) {
      const runner = new adk.Runner({ appName: "app", agent, store });
      const { text } = await runner.ask({ userId: "u", sessionId: "s", message: "Hi" });
      await runner.close();
      await store?.close();
      return text;
    }

    export async function probe(asked: any) {
      const ask = (model: adk.Llm, tools: adk.Toolset[] = []) => adk.modelAgent({ name: "a", instruction: "", model, tools });
      const models: Record<string, string> = {};
      for (const [api, { declaration, env }] of Object.entries<any>(asked.models)) {
        models[api] = await answer(ask(adk.providerModel(declaration, { env }))).catch((error) => error.message);
      }
      const server = adk.mcpToolset({ name: "plain", command: process.execPath, args: [asked.mcp] });
      const line = '{"jsonrpc":"2.0","id":ID,"result":{"content":[{"type":"text","text":"Said"}]}}';
      const handler = createHandler({ runners: [new adk.Runner({ appName: "app", agent: ask(adk.scriptedModel({ a: [{ text: "Served" }] })) })] });
      const served = new Request("http://localhost/apps/app/mcp", {
        method: "POST",
        headers: { "content-type": "application/json", accept: "application/json, text/event-stream" },
        body: '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"app","arguments":{"message":"Hi"}}}',
      });
      return {
        python: JSON.parse(await answer(analyst, await adk.sqliteStore(asked.sqlite))).output,
        models,
        mcp: await answer(ask(adk.scriptedModel({ a: [{ call: "say", args: { line } }, { echo: true }] }), [server])),
        mcpServer: await (await handler(served)).text(),
        postgres: asked.postgres && await adk.postgresStore(asked.postgres).then(
          (store) => answer(ask(adk.scriptedModel({ a: [{ text: "Stored" }] })), store),
          (error) => error.message,
        ),
        version: (await (await handler(new Request("http://localhost/version"))).json()).version,
        traced: spanNames().includes("execute_tool python"),
      };
    }`,
  "main.ts": `
    import { probe } from "./probe";
    probe(JSON.parse(process.argv[2])).then((found) => console.log(JSON.stringify(found)));`,
  "app/api/agents/[...path]/route.ts": `
    import { modelAgent, Runner, scriptedModel } from "adk-gen";
    import { createHandler } from "adk-gen/server";
    const agent = modelAgent({ name: "a", instruction: "", model: scriptedModel({ a: [{ text: "Hello from Next" }] }) });
    const handler = createHandler({ runners: [new Runner({ appName: "app", agent })], basePath: "/api/agents" });
    export { handler as GET, handler as POST };`,
  "app/api/probe/route.ts": `
    import { probe } from "../../../probe";
    export const POST = async (request: Request) => Response.json(await probe(await request.json()));`,
};

export const RECORDED_SPANS = `
  import { InMemorySpanExporter, NodeTracerProvider, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-node";
  const exporter = new InMemorySpanExporter();
  new NodeTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }).register();
  export const spanNames = () => exporter.getFinishedSpans().map(({ name }) => name);`;

/** What to give the probe, and what it must then find. */
export async function probeCase(hasPeers: boolean) {
  const models = {};
  for (const api of ["chat", "responses", "gemini", "anthropic"] as const) models[api] = await greetingProvider(api);
  // Without the driver, no connection is tried.
  const postgres = hasPeers ? POSTGRES && (await newDatabase("postgres")) : "postgres://127.0.0.1:1/none";
  const absent = (peer: string) => expect.stringContaining(`run "npm install ${peer}"`);
  return {
    asked: JSON.stringify({
      models,
      postgres,
      sqlite: await newDatabase("sqlite"),
      mcp: packageFile("test/mcp/plain-server.mjs"),
    }),
    expected: {
      python: 13,
      models: {
        chat: "Hello",
        responses: "Hello",
        gemini: "Hello",
        anthropic: hasPeers ? "Hello" : absent("@anthropic-ai/sdk"),
      },
      mcp: expect.stringContaining("Said"),
      mcpServer: expect.stringContaining("Served"),
      postgres: hasPeers ? postgres && "Stored" : absent("pg"),
      version: ownVersion(),
      traced: hasPeers,
    },
  };
}
