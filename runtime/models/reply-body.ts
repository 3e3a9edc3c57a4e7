import { createParser } from "eventsource-parser";
import { isRecord } from "../values/json.js";
import { type Failure, RequestFailure } from "./caller.js";

const MAX_EVENT_BYTES = 64 * 2 ** 20;
/** Well over what an error shows, so that a key is hidden before the text is cut. */
const KEPT_CHARACTERS = 8192;

/** Judges an error that came with status 200. */
export type FailureReader = (error: Record<string, unknown>) => Failure;

/**
 * The JSON texts of a response's events, a batch for each read. The SDKs' own iterators take several times as long,
 * end quietly on an abort, and hide the pings that show a server to be alive.
 */
export async function* eventBatches(response: Response, readFailure: FailureReader): AsyncGenerator<string[]> {
  const decoder = new TextDecoder();
  const batch: string[] = [];
  const parser = createParser({
    onEvent: ({ data }) => void (data !== "" && !data.startsWith("[DONE]") && batch.push(data)),
  });
  // Some servers mislabel their streams, so the label counts only when no event comes.
  let isStream = isEventStream(response);
  let start = "";
  let sinceEvent = 0;
  for await (const bytes of response.body ?? []) {
    const text = decoder.decode(bytes, { stream: true });
    parser.feed(text);
    isStream ||= batch.length > 0;
    if (!isStream && start.length < KEPT_CHARACTERS) start += text;
    sinceEvent = batch.length > 0 ? 0 : sinceEvent + bytes.length;
    if (sinceEvent > MAX_EVENT_BYTES)
      throw new RequestFailure({ message: "an event is larger than 64 MiB", transient: false });
    yield batch.splice(0);
  }
  if (isStream) return;
  if (/^\s*\{\s*"(error"|type":\s*"error")/.test(start)) parseReply(start, readFailure);
  throw wrongBody("an event stream", start);
}

/** Reads an event or a whole answer, and throws for one that reports an error. */
export function parseReply<Reply>(text: string, readFailure: FailureReader): Reply {
  let reply: unknown;
  try {
    reply = JSON.parse(text);
  } catch {
    // Reported below, with the text.
  }
  if (!isRecord(reply)) throw wrongBody("a JSON object", text);
  const { error } = reply;
  if (error) throw new RequestFailure(readFailure(isRecord(error) ? error : { message: error }));
  return reply as Reply;
}

export function isEventStream({ headers }: Response): boolean {
  return /^text\/event-stream/i.test(headers.get("content-type") ?? "");
}

/** Most often a wrong address or a proxy's own page, which another attempt would get again. */
export function wrongBody(expected: string, text: string): RequestFailure {
  const shown = text.trim().slice(0, KEPT_CHARACTERS) || "(nothing)";
  return new RequestFailure({ message: `the server sent what is not ${expected}: ${shown}`, transient: false });
}
