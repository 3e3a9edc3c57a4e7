import { createParser } from "eventsource-parser";
import type { Part } from "../../runtime/core/content.js";
import type { Event } from "../../runtime/core/event.js";
import type { JsonObject } from "../../runtime/core/json.js";
import type { Usage } from "../../runtime/core/llm.js";

export const USER_ID = "local";

/** An event as the server sends it, where a pause and its answer are parts of the content. */
export interface WireEvent extends Omit<Event, "actions" | "sources"> {
  readonly actions: Pick<
    Event["actions"],
    "stateDelta" | "artifactDelta" | "transferToAgent" | "rewindBeforeInvocationId"
  >;
  readonly customMetadata?: Pick<Event["actions"], "compaction" | "innerCalls"> & Pick<Usage, "cost">;
  readonly groundingMetadata?: {
    readonly groundingChunks: readonly { readonly web: { uri: string; title?: string } }[];
  };
}

export interface WireSession {
  readonly id: string;
  readonly state: JsonObject;
  readonly events: readonly WireEvent[];
  readonly lastUpdateTime: number;
}

export function sessionsPath(app: string, ...rest: string[]): string {
  return `/${["apps", app, "users", USER_ID, "sessions", ...rest].map(encodeURIComponent).join("/")}`;
}

/** The address of one version's bytes, for a link or an `<img>`. */
export function rawPath(artifactsPath: string, { name, version }: { name: string; version: number }): string {
  return `${artifactsPath}/${encodeURIComponent(name)}/versions/${version}?raw=true`;
}

function withJson(body: object): RequestInit {
  return { body: JSON.stringify(body), headers: { "content-type": "application/json" } };
}

async function respond(path: string, init: RequestInit): Promise<Response> {
  const response = await fetch(path, init).catch((cause: unknown) => {
    throw new Error("The server did not answer. Is adk-gen dev running?", { cause });
  });
  if (response.ok) return response;
  const refusal: { detail?: string } = await response.json().catch(() => ({}));
  throw new Error(refusal.detail ?? `The server answered ${response.status}.`);
}

export async function request<Result>(method: string, path: string, body?: object): Promise<Result> {
  return (await respond(path, { method, ...(body && withJson(body)) })).json();
}

export async function firstBytes(path: string, count: number): Promise<Uint8Array> {
  const response = await respond(path, { headers: { range: `bytes=0-${count - 1}` } });
  return new Uint8Array(await response.arrayBuffer());
}

export interface Turn {
  readonly appName: string;
  readonly sessionId: string;
  readonly parts: readonly Part[];
  readonly signal: AbortSignal;
  readonly onEvent: (event: WireEvent) => void;
}

/** Resolves when the turn ends, and rejects when it is refused or fails. */
export async function streamTurn({ appName, sessionId, parts, signal, onEvent }: Turn): Promise<void> {
  const body = { appName, userId: USER_ID, sessionId, newMessage: { role: "user", parts }, streaming: true };
  const response = await respond("/run_sse", { method: "POST", ...withJson(body), signal });
  const parser = createParser({
    onEvent({ data }) {
      const frame: WireEvent | { error: string } = JSON.parse(data);
      if ("error" in frame) throw new Error(frame.error);
      onEvent(frame);
    },
  });
  await response.body?.pipeThrough(new TextDecoderStream()).pipeTo(new WritableStream({ write: parser.feed }));
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
