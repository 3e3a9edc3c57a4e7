import { createParser } from "eventsource-parser";
import { parseJson } from "../../values/json.js";
import { KEPT_CHARACTERS, RequestFailure, wrongBody } from "../failures/failure.js";
import { reportedFailure } from "../failures/reported-failure.js";

const MAX_EVENT_BYTES = 64 * 2 ** 20;
export const END_MARKER = "[DONE]";

/** What one read of a body adds. */
export interface BodyBatch {
  /** The data of each event, or all of a body that is not a stream. */
  readonly texts: readonly string[];
  readonly isWhole: boolean;
}

/**
 * Reads a body by what it holds, since servers mislabel their streams and ignore the request for one. The SDKs' own
 * iterators take several times as long, end quietly on an abort, and hide the pings that show a server to be alive.
 */
export async function* bodyBatches(response: Response): AsyncGenerator<BodyBatch> {
  const decoder = new TextDecoder();
  const texts: string[] = [];
  /** The lines that belong to no event. Gemini and llama.cpp write an error so. */
  let stray = "";
  let hasErrorEvent = false;
  const parser = createParser({
    onEvent({ event, data }) {
      hasErrorEvent ||= event === "error";
      if (event === "error") stray = data;
      else if (data !== "") texts.push(data);
    },
    onError({ line = "" }) {
      if (stray.length < KEPT_CHARACTERS) stray += line.replace(/^error:/, "");
    },
  });
  let isWhole: boolean | undefined;
  let hasEvents = false;
  let start = "";
  let sinceEvent = 0;
  for await (const bytes of response.body ?? []) {
    const text = decoder.decode(bytes, { stream: true });
    if (!hasEvents) start += text;
    if (isWhole === undefined && text.trim()) isWhole = /^\s*[[{"]/.test(text);
    if (!isWhole) parser.feed(text);
    hasEvents ||= texts.length > 0;
    sinceEvent = texts.length > 0 ? 0 : sinceEvent + bytes.length;
    if (sinceEvent > MAX_EVENT_BYTES)
      throw new RequestFailure({ kind: "final", message: "an event is larger than 64 MiB" });
    yield { texts: texts.splice(0), isWhole: false };
    if (hasErrorEvent || (stray && typeof parseJson(stray) === "object")) throw reportedFailure(stray);
  }
  if (isWhole) return yield { texts: [start], isWhole };
  // The last event may lack its blank line, or be cut short.
  parser.feed("\n\n");
  const last = texts.filter((text) => text.startsWith(END_MARKER) || parseJson(text) !== undefined);
  const isStream =
    hasEvents || last.length > 0 || /^text\/event-stream/i.test(response.headers.get("content-type") ?? "");
  if (!isStream) throw wrongBody("a model's reply", start);
  yield { texts: last, isWhole: false };
  if (hasErrorEvent || /error/i.test(stray)) throw reportedFailure(stray);
}
