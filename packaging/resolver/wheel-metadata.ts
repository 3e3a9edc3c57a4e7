import { unzipSync } from "fflate";
import { normalName } from "../requirements/wheel-name.js";

export const MAX_METADATA_BYTES = 16 * 2 ** 20;

export interface Metadata {
  readonly requires: readonly string[];
  readonly extras: readonly string[];
  readonly requiresPython?: string | undefined;
}

/** Reads a wheel's METADATA file, and unpacks nothing else. */
export function metadataIn(wheel: Uint8Array, file: string): Metadata {
  const [text, ...others] = unzipMetadata(wheel, file);
  if (!text || others.length > 0) throw new Error(`${file} must hold one .dist-info/METADATA file, of at most 16 MiB`);
  return parseMetadata(text);
}

export function parseMetadata(bytes: Uint8Array): Metadata {
  const [head = ""] = new TextDecoder().decode(bytes).split(/\r?\n\r?\n/, 1);
  const lines = head.replace(/\r?\n[ \t]+/g, " ").split("\n");
  const field = (key: string): string[] =>
    lines.filter((line) => line.toLowerCase().startsWith(key)).map((line) => line.slice(key.length).trim());
  return {
    requires: field("requires-dist:"),
    extras: field("provides-extra:").map(normalName),
    requiresPython: field("requires-python:")[0],
  };
}

function unzipMetadata(wheel: Uint8Array, file: string): Uint8Array[] {
  let found = 0;
  try {
    return Object.values(
      unzipSync(wheel, {
        filter: ({ name, originalSize }) =>
          /^[^/]+\.dist-info\/METADATA$/.test(name) && originalSize <= MAX_METADATA_BYTES && ++found <= 2,
      }),
    );
  } catch (error) {
    throw new Error(`${file} is not a whole zip file`, { cause: error });
  }
}
