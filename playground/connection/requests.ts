import type { Part } from "../../runtime/core/content.js";

export const USER_ID = "local";

/** A request that did not reach the server, or whose answer was lost. */
export class NoAnswer extends Error {}

export function sessionsPath(app: string, ...rest: string[]): string {
  return `/${["apps", app, "users", USER_ID, "sessions", ...rest].map(encodeURIComponent).join("/")}`;
}

export function devPath(route: "sessions" | "state", appName: string): string {
  return `/dev/${route}?${new URLSearchParams({ appName, userId: USER_ID })}`;
}

/**
 * The address of one version's bytes, for a link or an `<img>`. A browser keeps an image by its address, and a number is
 * used again after a rewind or a deletion, so what is drawn names its `save` too. The server does not read that.
 */
export function rawPath(
  artifactsPath: string,
  { name, version }: { name: string; version: number },
  save?: string,
): string {
  const query = new URLSearchParams({ raw: "true", ...(save && { save }) });
  return `${artifactsPath}/${encodeURIComponent(name)}/versions/${version}?${query}`;
}

function withJson(body: object): RequestInit {
  return { body: JSON.stringify(body), headers: { "content-type": "application/json" } };
}

async function respond(path: string, init: RequestInit): Promise<Response> {
  const response = await fetch(path, init).catch((cause: unknown) => {
    throw new NoAnswer("The server did not answer. Is adk-gen dev running?", { cause });
  });
  if (response.ok) return response;
  const refusal: { detail?: string } = await response.json().catch(() => ({}));
  throw new Error(refusal.detail ?? `The server answered ${response.status}.`);
}

export async function request<Result>(
  method: string,
  path: string,
  body?: object,
  signal: AbortSignal | null = null,
): Promise<Result> {
  return (await respond(path, { method, signal, ...(body && withJson(body)) })).json();
}

export async function firstBytes(path: string, count: number): Promise<Uint8Array> {
  const response = await respond(path, { headers: { range: `bytes=0-${count - 1}` } });
  return new Uint8Array(await response.arrayBuffer());
}

export async function allBytes(path: string): Promise<Blob> {
  return (await respond(path, {})).blob();
}

interface Turn {
  readonly appName: string;
  readonly sessionId: string;
  readonly runId: string;
  readonly parts: readonly Part[];
  /** The id of the message that this one takes back, with all that followed it. */
  readonly replaces?: string | undefined;
}

/** Resolves once the request is stored, which waits for a turn that is under way. Until then, `signal` withdraws it. */
export async function startRun({ parts, ...run }: Turn, signal: AbortSignal): Promise<void> {
  const body = { ...run, userId: USER_ID, newMessage: { role: "user", parts }, streaming: true, background: true };
  await request("POST", "/run", body, signal);
}

export async function cancelRun(app: string, sessionId: string, runId: string): Promise<void> {
  await request("DELETE", sessionsPath(app, sessionId, "runs", runId));
}
