// What a file's first bytes say of it.

import { essenceOf } from "../../values/media.js";

const SIGNATURES: ReadonlyMap<string, RegExp> = new Map([
  ["image/png", /^\x89PNG/],
  ["image/jpeg", /^\xff\xd8\xff/],
  ["image/gif", /^GIF8[79]a/],
  ["image/webp", /^RIFF.{4}WEBP/s],
  ["image/heic", /^.{4}ftyp(hei|hev)/s],
  ["image/heif", /^.{4}ftypm[is]f1/s],
  ["application/pdf", /^\W{0,1000}%PDF/],
]);

const ALIASES: ReadonlyMap<string, string> = new Map([
  ["image/jpg", "image/jpeg"],
  ["audio/x-wav", "audio/wav"],
  ["audio/wave", "audio/wav"],
]);

/** A JPEG's size comes after its metadata, which this many characters of base64 nearly always cover. */
const JPEG_HEAD_CHARACTERS = 2 ** 19;

/** A type under its usual name, without parameters. */
export function plainType(mimeType: string): string {
  const type = essenceOf(mimeType);
  return ALIASES.get(type) ?? type;
}

/** The type that the bytes show, or else the declared one. It is `undefined` if they lack the declared type's signature. */
export function actualType(declared: string, base64: string): string | undefined {
  const head = Buffer.from(base64.slice(0, 1400), "base64").toString("latin1");
  for (const [type, signature] of SIGNATURES) if (signature.test(head)) return type;
  return SIGNATURES.has(declared) ? undefined : declared;
}

/** The longer side of a PNG or a JPEG, in pixels. It is 0 for any other file. */
export function longerSide(type: string, base64: string): number {
  if (type === "image/png") {
    const head = Buffer.from(base64.slice(0, 32), "base64");
    const hasHeader = head.length === 24 && head.toString("latin1", 12, 16) === "IHDR";
    return hasHeader ? Math.max(head.readUInt32BE(16), head.readUInt32BE(20)) : 0;
  }
  if (type !== "image/jpeg") return 0;
  const head = Buffer.from(base64.slice(0, JPEG_HEAD_CHARACTERS), "base64");
  for (let at = 2; at + 9 <= head.length && head[at] === 0xff; at += 2 + head.readUInt16BE(at + 2)) {
    const startsFrame = [0xc0, 0xc1, 0xc2].includes(head.readUInt8(at + 1));
    if (startsFrame) return Math.max(head.readUInt16BE(at + 5), head.readUInt16BE(at + 7));
  }
  return 0;
}
