import { SLICE_LENGTH, type SlicedBody } from "./sliced-response.js";

/** Items are written this many at once. That is quicker than one by one, and a larger group could hold too much. */
const GROUP_SIZE = 8;

/** A JSON array in pieces. After a large piece, each holds one item. */
export function* arrayPieces<T>(items: readonly T[], toWire: (item: T) => object): Generator<string> {
  let size = GROUP_SIZE;
  yield "[";
  for (let at = 0; at < items.length; ) {
    const group = JSON.stringify(items.slice(at, at + size).map(toWire));
    yield (at > 0 ? "," : "") + group.slice(1, -1);
    at += size;
    if (group.length >= SLICE_LENGTH) size = 1;
  }
  yield "]";
}

/** A JSON object with these fields, of which there is at least one, and a last one whose value comes in pieces. */
export function* objectPieces(fields: object, lastName: string, last: Iterable<string>): Generator<string> {
  yield `${JSON.stringify(fields).slice(0, -1)},${JSON.stringify(lastName)}:`;
  yield* last;
  yield "}";
}

/** A JSON string in pieces. */
export function* stringPieces(text: string): Generator<string> {
  yield '"';
  for (let at = 0; at < text.length; at += SLICE_LENGTH)
    yield JSON.stringify(text.slice(at, at + SLICE_LENGTH)).slice(1, -1);
  yield '"';
}

/** JSON of any size, which is never in memory as a whole. */
export function jsonBody(pieces: Iterator<string>): SlicedBody {
  return { headers: { "content-type": "application/json" }, nextSlice: () => sliceOf(pieces) };
}

function sliceOf(pieces: Iterator<string>): string {
  let slice = "";
  while (slice.length < SLICE_LENGTH) {
    const { done, value } = pieces.next();
    if (done) break;
    slice += value;
  }
  return slice;
}
