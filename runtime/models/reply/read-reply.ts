import type { LlmResponse, Usage } from "../../core/llm.js";
import { isRecord } from "../../values/json.js";
import { parseExactJson } from "../../values/model-json.js";
import { cutStream, RequestFailure, wrongBody } from "../failures/failure.js";
import { reportedFailure } from "../failures/reported-failure.js";
import { bodyBatches, END_MARKER } from "./reply-body.js";

/** Gathers one reply in an API's own shapes, from the events of a stream or from a whole body. */
export interface ReplyReader<Event, Whole> {
  /** The text that has come and has not yet been taken from this list. */
  readonly pieces: LlmResponse[];
  /** Whether the rest of the stream need not be waited for. */
  readonly isOver?: boolean;
  addEvent(event: Event): void;
  addWhole(body: Whole): void;
  usage(): Usage | undefined;
  /** The whole reply, if it has come. With `hasEnded`, the server has shown that it has no more to send. */
  response(hasEnded: boolean): LlmResponse | undefined;
}

/** Yields what `Adapter.call` does. The usage that is known comes with the last piece of each batch, and alone before a failure. */
export async function* readReply<Event, Whole>(
  answer: Promise<Response>,
  reader: ReplyReader<Event, Whole>,
): AsyncGenerator<readonly LlmResponse[]> {
  const batches = bodyBatches(await answer);
  let hasEnded = false;
  let wholeBody: string | undefined;
  try {
    try {
      for await (const { texts, isWhole } of batches) {
        for (const text of texts) {
          if (isWhole) {
            wholeBody = text;
            // Gemini's stream is a list where a proxy has dropped the request for events.
            for (const body of [parse(text)].flat()) reader.addWhole(checked(body, text) as Whole);
          } else if (text.startsWith(END_MARKER)) hasEnded = true;
          else reader.addEvent(checked(parse(text), text) as Event);
        }
        if (reader.isOver) break;
        yield takePieces(reader);
      }
    } catch (error) {
      // A connection that is lost after the reply's end has lost nothing.
      if (error instanceof RequestFailure || !reader.response(hasEnded)) throw error;
    }
    const whole = reader.response(hasEnded || wholeBody !== undefined);
    if (!whole) throw wholeBody === undefined ? cutStream() : wrongBody("a model's reply", wholeBody);
    yield [...reader.pieces, whole];
  } catch (error) {
    const usage = reader.usage();
    yield [...takePieces(reader), ...(usage ? [{ partial: true, usage }] : [])];
    throw error;
  }
}

function takePieces(reader: Pick<ReplyReader<never, never>, "pieces" | "usage">): LlmResponse[] {
  const pieces = reader.pieces.splice(0);
  const [last, usage] = [pieces.at(-1), reader.usage()];
  if (last && usage) last.usage = usage;
  return pieces;
}

/** Some gateways encode the JSON twice. */
function parse(text: string): unknown {
  try {
    // Only arguments need exact integers, and the search for those would slow every piece of text.
    const value = text.includes("arg") || text.includes("input") ? parseExactJson(text) : JSON.parse(text);
    return typeof value === "string" ? parseExactJson(value) : value;
  } catch {
    return undefined;
  }
}

function checked(value: unknown, text: string): unknown {
  if (!isRecord(value)) throw wrongBody("a JSON object", text);
  if (value.error || value.type === "error" || value.object === "error") throw reportedFailure(value);
  return value;
}
