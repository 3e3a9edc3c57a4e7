import { AdkError, messageOf } from "../../runtime/core/error.js";
import { type IndexFile, parseIndexPage } from "./page.js";
import { fetchByProxy } from "./proxy.js";

const DEFAULT_INDEX = "https://pypi.org/simple/";
const ACCEPT = "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html;q=0.2, text/html;q=0.1";
const MAX_PAGE_BYTES = 64 * 2 ** 20;
const SILENCE_MS = 30_000;
const DOWNLOAD_MS = 600_000;

const PYODIDE_CDN = "https://cdn.jsdelivr.net/pyodide/";

/** A server of packages, and the variable that names it. */
export interface Server {
  readonly variable: string;
  readonly url: URL;
}

/** A project's files, by the Simple API. There are none when the index does not know the name. */
export async function listFiles(name: string, signal?: AbortSignal): Promise<IndexFile[]> {
  const url = new URL(`${encodeURIComponent(name)}/`, indexUrl());
  const page = await request(url, ACCEPT, MAX_PAGE_BYTES, signal, indexServer());
  try {
    return page ? parseIndexPage(page.body.toString(), page.type, page.url) : [];
  } catch (error) {
    throw new AdkError("io", `cannot read the index's page ${shown(url)}: ${messageOf(error)}`, { cause: error });
  }
}

/** Gives a file's bytes, or `undefined` when the server has no such file. */
export async function download(
  url: string,
  maxBytes: number,
  signal?: AbortSignal,
  server: Server = indexServer(),
): Promise<Buffer | undefined> {
  return (await request(new URL(url), "*/*", maxBytes, signal, server))?.body;
}

export function indexUrl(): URL {
  return indexServer().url;
}

/** The folder that holds the files of one version of Pyodide's distribution. */
export function distributionServer(version: string): Server {
  return serverIn("ADK_GEN_PYODIDE_URL", `${PYODIDE_CDN}v${encodeURIComponent(version)}/full/`);
}

function indexServer(): Server {
  return serverIn("PIP_INDEX_URL", DEFAULT_INDEX);
}

function serverIn(variable: string, defaultAddress: string): Server {
  const address = (process.env[variable] || defaultAddress).replace(/\/?$/, "/");
  if (!/^https?:/i.test(address) || !URL.canParse(address))
    throw new AdkError("config", `${variable} must be an http or https URL`);
  return { variable, url: new URL(address) };
}

/** A URL for a message. It leaves out the credentials, and the query, which may hold a token. */
export function shown(url: URL): string {
  return url.origin + url.pathname;
}

/** A server's credentials go to its own origin and no other. */
function authorization(url: URL, server: Server): Record<string, string> {
  const { origin, username, password } = server.url;
  if (url.origin !== origin || username + password === "") return {};
  return { authorization: `Basic ${Buffer.from(decodeURIComponent(`${username}:${password}`)).toString("base64")}` };
}

/** `fetch` wraps a failure of the network in other errors, and a proxy's refusal twice. */
function firstCause(error: unknown): unknown {
  return error instanceof Error && error.cause ? firstCause(error.cause) : error;
}

async function request(
  url: URL,
  accept: string,
  maxBytes: number,
  signal: AbortSignal | undefined,
  server: Server,
): Promise<{ body: Buffer; type: string; url: string } | undefined> {
  const limits = new AbortController();
  const giveUp = (ms: number, reason: string): NodeJS.Timeout => setTimeout(() => limits.abort(new Error(reason)), ms);
  const silence = giveUp(SILENCE_MS, `the server sent nothing for ${SILENCE_MS / 1000} s`);
  const deadline = giveUp(DOWNLOAD_MS, `it took more than ${DOWNLOAD_MS / 1000} s`);
  try {
    const response = await fetchByProxy(
      shown(url) + url.search,
      { accept, ...authorization(url, server) },
      AbortSignal.any(signal ? [limits.signal, signal] : [limits.signal]),
    );
    if (response.status === 404) return undefined;
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    const tooLarge = `it is larger than the limit of ${maxBytes / 2 ** 20} MiB`;
    if (Number(response.headers.get("content-length")) > maxBytes) throw new Error(tooLarge);
    const chunks: Uint8Array[] = [];
    let size = 0;
    for await (const chunk of response.body ?? []) {
      silence.refresh();
      size += chunk.length;
      if (size > maxBytes) throw new Error(tooLarge);
      chunks.push(chunk);
    }
    return { body: Buffer.concat(chunks), type: response.headers.get("content-type") ?? "", url: response.url };
  } catch (error) {
    signal?.throwIfAborted();
    const cause = error instanceof TypeError && error.cause ? firstCause(error) : undefined;
    const reason = cause
      ? `${messageOf(cause) || "no connection"}; check the network, ${server.variable} and any proxy`
      : messageOf(error);
    throw new AdkError("io", `cannot fetch ${shown(url)}: ${reason}`, { cause: error });
  } finally {
    clearTimeout(silence);
    clearTimeout(deadline);
    limits.abort();
  }
}
