import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as FirstClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport as FirstStdio } from "@modelcontextprotocol/sdk/client/stdio.js";
import { StreamableHTTPClientTransport as FirstHttp } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ElicitRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { onTestFinished } from "vitest";

/** Each official client, in each revision that it speaks. */
export const CLIENTS = ["sdk 1", "client 2, legacy", "client 2, modern"] as const;

type Place = { url: string; headers?: Record<string, string> } | { command: string; args: string[]; cwd?: string };

/** A connected client. With `elicit` it has elicitation, and `questions` holds what it was asked. */
export async function mcpClient(kind: (typeof CLIENTS)[number], place: Place, elicit?) {
  const isFirst = kind === "sdk 1";
  const info = { name: "test", version: "1" };
  const options = {
    capabilities: elicit ? { elicitation: {} } : {},
    ...(kind.endsWith("modern") && { versionNegotiation: { mode: { pin: "2026-07-28" } } }),
  };
  // biome-ignore lint/suspicious/noExplicitAny: the two packages' types are alike, but not the same.
  const client: any = new (isFirst ? FirstClient : Client)(info, options);
  const questions = [];
  if (elicit) {
    client.setRequestHandler(isFirst ? ElicitRequestSchema : "elicitation/create", ({ params }) => {
      questions.push(params);
      return elicit(params);
    });
  }
  const transport =
    "url" in place
      ? new (isFirst ? FirstHttp : StreamableHTTPClientTransport)(new URL(place.url), {
          requestInit: { headers: place.headers ?? {} },
        })
      : new (isFirst ? FirstStdio : StdioClientTransport)({ ...place, stderr: "ignore" });
  onTestFinished(() => client.close());
  await client.connect(transport);
  // A client checks a result against the output schema only once it has listed the tool.
  const { tools } = await client.listTools();
  const call = (args: object, more = {}) => {
    const params = { name: tools[0].name, arguments: args };
    return isFirst ? client.callTool(params, undefined, more) : client.callTool(params, more);
  };
  return { client, tools, questions, call };
}

export const ACCEPT = () => ({ action: "accept", content: {} });

export function textsOf({ content }): string[] {
  return content.flatMap(({ text }) => text ?? []);
}
