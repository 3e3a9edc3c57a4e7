import { C_API } from "../realm/c-api.js";
import { BinaryReader } from "./binary-reader.js";
import { unsigned } from "./leb128.js";
import { PREAMBLE_BYTES, SECTION } from "./module-outline.js";

/**
 * The interpreter for a worker that links no library. Most of the time that an instance takes to make goes on
 * thousands of exports, which only libraries import, and on data that the base overwrites.
 */
export function trimmedInPlace<Bytes extends ArrayBufferLike>(bytes: Uint8Array<Bytes>): Uint8Array<Bytes> {
  const reader = new BinaryReader(bytes);
  reader.skip(PREAMBLE_BYTES);
  let length = PREAMBLE_BYTES;
  while (!reader.done) {
    const [start, id, content] = [reader.offset, reader.byte(), reader.sized()];
    if (id === SECTION.data || id === SECTION.dataCount) continue;
    const section = id === SECTION.export ? usedExports(content) : bytes.subarray(start, reader.offset);
    bytes.set(section, length);
    length += section.length;
  }
  return bytes.subarray(0, length);
}

function usedExports(content: Uint8Array): readonly number[] {
  const reader = new BinaryReader(content);
  const used: number[][] = [];
  reader.list(() => {
    const start = reader.offset;
    const name = reader.text();
    reader.skip(1);
    reader.number();
    if (Object.hasOwn(C_API, name)) used.push([...content.subarray(start, reader.offset)]);
  });
  const entries = [...unsigned(used.length), ...used.flat()];
  return [SECTION.export, ...unsigned(entries.length), ...entries];
}
