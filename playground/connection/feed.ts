import type { DevStatus, FollowRequest, RunBatch } from "../../cli/dev/api.js";
import { request, USER_ID } from "./requests.js";
import type { WireEvent } from "./wire.js";

// A browser opens only six connections to a server, so one tab holds the server's stream and passes it on to the others.

export type News =
  /** The stream has been opened anew, so anything may have been missed. */
  | { readonly kind: "connected" }
  | { readonly kind: "offline" }
  | { readonly kind: "status"; readonly status: DevStatus }
  | { readonly kind: "batch"; readonly batch: RunBatch<WireEvent> }
  /** Another tab has changed this session. */
  | { readonly kind: "changed"; readonly app: string; readonly sessionId: string };

const NAME = "adk-gen:feed";
const RETRY_MS = 1000;

const listeners = new Set<(news: News) => void>();
const otherTabs = new BroadcastChannel(NAME);
otherTabs.onmessage = ({ data }) => deliver(data);
let claim: AbortController | undefined;

/** Returns the function that stops the listening. */
export function onNews(listener: (news: News) => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function announceChange(app: string, sessionId: string): void {
  otherTabs.postMessage({ kind: "changed", app, sessionId } satisfies News);
}

/** The tab that comes into view takes the stream, since a browser may suspend the others. */
export function joinFeed(): void {
  claimStream(true);
  document.addEventListener("visibilitychange", () => document.hidden || claimStream(true));
}

/** Resolves when the server stops following the run, which may be before its end. */
export function followRun(
  run: Omit<FollowRequest, "followId" | "userId">,
  signal: AbortSignal,
  onEvents: (events: readonly WireEvent[], areFirst: boolean) => void,
): Promise<void> {
  const followId = crypto.randomUUID();
  let next = 0;
  let forget = (): void => {};
  return new Promise<void>((resolve, reject) => {
    forget = onNews((news) => {
      // While one tab takes the stream from another, both may pass a batch on.
      if (news.kind !== "batch" || news.batch.followId !== followId || news.batch.index !== next) return;
      const { events, isLast, error } = news.batch;
      if (events.length > 0) onEvents(events, next === 0);
      next++;
      if (error !== undefined) reject(new Error(error));
      else if (isLast) resolve();
    });
    signal.addEventListener("abort", () => reject(signal.reason));
    request("POST", "/dev/follows", { ...run, userId: USER_ID, followId }, signal).catch(reject);
  }).finally(forget);
}

function deliver(news: News): void {
  for (const listener of [...listeners]) listener(news);
}

function tellAll(news: News): void {
  otherTabs.postMessage(news);
  deliver(news);
}

/** Holds the stream until another tab takes it, and then waits in line for it. */
function claimStream(steal: boolean): void {
  claim?.abort();
  claim = new AbortController();
  const { signal } = claim;
  navigator.locks
    .request(NAME, steal ? { steal } : { signal }, () => new Promise(() => readStream(signal)))
    .catch(() => signal.aborted || claimStream(false));
}

function readStream(signal: AbortSignal): void {
  if (signal.aborted) return;
  const source = new EventSource("/dev/status");
  signal.onabort = () => source.close();
  source.onopen = () => tellAll({ kind: "connected" });
  source.onmessage = ({ data }) => tellAll({ kind: "status", status: JSON.parse(data) });
  source.addEventListener("batch", ({ data }) => tellAll({ kind: "batch", batch: JSON.parse(data) }));
  // A browser gives up for good after some failures, so the page does its own retrying.
  source.onerror = () => {
    source.close();
    tellAll({ kind: "offline" });
    setTimeout(readStream, RETRY_MS, signal);
  };
}
