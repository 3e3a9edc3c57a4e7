// A file's name is bytes, which need not be UTF-8. As in Python, each stray byte is held as a lone surrogate from
// U+DC80 to U+DCFF, so no such name can pass for an ASCII one. The sandbox's realm runs this too, and has no
// TextDecoder or Buffer, so it uses the URI functions.

const STRAY_BYTE_OFFSET = 0xdc00;
/** In text with one character for each byte: a well-formed UTF-8 sequence, or else one byte beyond ASCII. */
const NON_ASCII =
  /(?:[\xc2-\xdf]|\xe0[\xa0-\xbf]|\xed[\x80-\x9f]|(?:[\xe1-\xec\xee\xef]|\xf0[\x90-\xbf]|[\xf1-\xf3][\x80-\xbf]|\xf4[\x80-\x8f])[\x80-\xbf])[\x80-\xbf]|[\x80-\xff]/g;

export function decodeFileName(bytes: Uint8Array): string {
  let text = "";
  for (const byte of bytes) text += String.fromCharCode(byte);
  return text.replace(NON_ASCII, (sequence) =>
    sequence.length === 1
      ? String.fromCharCode(STRAY_BYTE_OFFSET + sequence.charCodeAt(0))
      : decodeURIComponent(Array.from(sequence, (byte) => `%${byte.charCodeAt(0).toString(16)}`).join("")),
  );
}

/** A lone surrogate that stands for no byte becomes U+FFFD, as it does in Node's own calls. */
export function encodeFileName(name: string): number[] {
  const bytes: number[] = [];
  for (const character of name) {
    const code = character.charCodeAt(0);
    if (code < 0x80) bytes.push(code);
    else if (code >= 0xdc80 && code <= 0xdcff) bytes.push(code - STRAY_BYTE_OFFSET);
    else {
      const escapes = encodeURIComponent(character.replace(/\p{Cs}/u, "\ufffd")).split("%");
      bytes.push(...escapes.slice(1).map((hex) => Number.parseInt(hex, 16)));
    }
  }
  return bytes;
}
