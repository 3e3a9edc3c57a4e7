import { createParser } from "eventsource-parser";
import { isRecord } from "../../core/json.js";
import { RequestFailure } from "../caller.js";
import { reportedFailure } from "./client.js";

const MAX_EVENT_CHARACTERS = 64 * 2 ** 20;

/**
 * The JSON texts of a response's events, a batch for each read. The SDK's own iterator takes several times as long,
 * and ends quietly on an abort.
 */
export async function* eventBatches({ body }: Response): AsyncGenerator<string[]> {
  const decoder = new TextDecoder();
  const batch: string[] = [];
  const parser = createParser({
    onEvent: ({ data }) => void (data !== "" && !data.startsWith("[DONE]") && batch.push(data)),
  });
  let sinceEvent = 0;
  for await (const bytes of body ?? []) {
    parser.feed(decoder.decode(bytes, { stream: true }));
    sinceEvent = batch.length > 0 ? 0 : sinceEvent + bytes.length;
    if (sinceEvent > MAX_EVENT_CHARACTERS)
      throw new RequestFailure({ message: "an event is larger than 64 MiB", transient: false });
    yield batch.splice(0);
  }
}

/** Throws for an event that reports an error. */
export function parseEvent<Event>(text: string): Event {
  const event = JSON.parse(text);
  if (event.error)
    throw new RequestFailure(reportedFailure(isRecord(event.error) ? event.error : { message: event.error }));
  return event;
}
