/** QuickJS has these, and the TypeScript library of this project does not. */
interface Codecs {
  toBase64(options?: object): string;
  toHex(): string;
}
const Decoders = Uint8Array as unknown as Record<"fromBase64" | "fromHex", (text: string) => Uint8Array>;

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true });

/** What a file is read as. Code that expects Node's `Buffer` calls `toString` on it. */
export class Bytes extends Uint8Array {
  override toString(encoding = "utf8"): string {
    return textFrom(this, encoding);
  }
}

export function textFrom(bytes: Uint8Array, encoding: string): string {
  switch (canonical(encoding)) {
    case "utf8":
      return decoder.decode(bytes);
    case "utf16le":
      return new TextDecoder("utf-16le", { ignoreBOM: true }).decode(bytes);
    case "base64":
      return (bytes as Uint8Array & Codecs).toBase64();
    case "hex":
      return (bytes as Uint8Array & Codecs).toHex();
    case "latin1":
      return Array.from(bytes, (byte) => String.fromCharCode(byte)).join("");
  }
}

/** The bytes of a text in that encoding, or those that a buffer or a view holds. */
export function bytesFrom(data: unknown, encoding = "utf8"): Uint8Array {
  if (ArrayBuffer.isView(data)) return new Uint8Array(data.buffer, data.byteOffset, data.byteLength);
  if (data instanceof ArrayBuffer) return new Uint8Array(data);
  if (typeof data !== "string") throw new TypeError('The "data" argument must be a string or a Uint8Array');
  switch (canonical(encoding)) {
    case "utf8":
      return encoder.encode(data);
    case "utf16le":
      return bytesFrom(Uint16Array.from(data.split(""), (unit) => unit.charCodeAt(0)));
    case "base64":
      return Decoders.fromBase64(data);
    case "hex":
      return Decoders.fromHex(data);
    case "latin1":
      return Uint8Array.from(data.split(""), (unit) => unit.charCodeAt(0));
  }
}

/** Whether the text takes at most this much as UTF-8. */
export function fitsIn(text: string, maxBytes: number): boolean {
  return 3 * text.length <= maxBytes || encoder.encode(text).length <= maxBytes;
}

const ENCODINGS = ["utf8", "utf16le", "base64", "hex", "latin1"] as const;

function canonical(encoding: string): (typeof ENCODINGS)[number] {
  const name = encoding
    .toLowerCase()
    .replace("-", "")
    .replace(/^(binary|ascii)$/, "latin1");
  const found = ENCODINGS.find((known) => known === name);
  if (!found) throw new TypeError(`Unknown encoding: ${encoding}. The encodings are: ${ENCODINGS.join(", ")}.`);
  return found;
}
