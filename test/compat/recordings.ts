import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe } from "vitest";
import { parse } from "yaml";
import { events, json, type Reply } from "../support/loopback.js";

/** Other people's recordings and API descriptions. They are read in place, and are no part of this repository. */
export const COMPAT_DIR = process.env.ADK_GEN_COMPAT_DIR;

/** Reports a skip when `ADK_GEN_COMPAT_DIR` is not set. Read the files inside tests, not while they are collected. */
export const describeCompat = describe.skipIf(!COMPAT_DIR);

export function compatText(path: string) {
  return readFileSync(join(COMPAT_DIR, path), "utf8");
}

export function recordingsIn(folder: string) {
  return readdirSync(join(COMPAT_DIR, "wire", folder))
    .map((name) => `${folder}/${name}`)
    .sort();
}

/** The replies of one file in `wire/`, each with the request that it answered if that was recorded. */
export function recording(
  path: string,
  errorStatus = 400,
): { reply: Reply; stream: boolean; uri?: string; request?: unknown }[] {
  const text = compatText(`wire/${path}`);
  const framed =
    (body: string): Reply =>
    (response) =>
      response.writeHead(200, { "content-type": "text/event-stream" }).end(body);
  if (path.endsWith(".sse")) return [{ reply: framed(text), stream: true }];
  if (path.endsWith(".json"))
    return [{ reply: json(JSON.parse(text), JSON.parse(text).error ? errorStatus : 200), stream: false }];
  if (path.endsWith(".chunks.txt")) {
    const streams = text.trim().split(/\n(?=\{"type":"response\.created")/);
    return streams.map((lines) => ({
      reply: events(
        lines
          .split("\n")
          .filter(Boolean)
          .map((line) => JSON.parse(line)),
      ),
      stream: true,
    }));
  }
  return parse(text).interactions.map(({ request, response }) => ({
    reply: response.body ? framed(response.body.string) : json(response.parsed_body, response.status.code),
    stream: Boolean(response.body),
    uri: request.uri,
    request: request.parsed_body,
  }));
}
