// A name is its user's, and may hold anything. These give it a place below a folder, from which it cannot escape.

import { createHash } from "node:crypto";
import { foldedName, isWindowsDevice, WINDOWS_CHARACTERS } from "./host-names.js";

/** Most file systems take 255 bytes in a name. */
const NAME_BYTES = 255;
/** With the folder that holds it, a path must stay within the 1,024 bytes of macOS. */
const PATH_BYTES = 768;

const ON_WINDOWS = process.platform === "win32";
const UNSAFE_CHARACTERS = ON_WINDOWS ? WINDOWS_CHARACTERS : /[\p{Cc}\p{Cs}/]/gu;

/** The name itself if it is a plain relative path, as `charts/May 2.png` is. Any other becomes one file's name. */
export function safePath(name: string): string {
  const isPlain = Buffer.byteLength(name) <= PATH_BYTES && name.split("/").every((step) => step === safeName(step));
  return isPlain ? name : safeName(name);
}

/**
 * A path for each name, of which no two clash, even where case does not count. Earlier names are served first.
 * Accents are composed, as they are typed, though macOS spells many names otherwise.
 */
export function safePaths(names: Iterable<string>): Map<string, string> {
  const kinds = new Map<string, "file" | "folder">();
  const paths = new Map<string, string>();
  const isTaken = (path: string): boolean =>
    kinds.has(folded(path)) || foldersOf(path).some((folder) => kinds.get(folded(folder)) === "file");
  for (const name of names) {
    const wanted = safePath(name.normalize());
    const path = isTaken(wanted) ? numberedUnless(safeName(name.normalize()), isTaken, safeName) : wanted;
    for (const folder of foldersOf(path)) kinds.set(folded(folder), "folder");
    kinds.set(folded(path), "file");
    paths.set(name, path);
  }
  return paths;
}

/** The first of `a.csv`, `a (2).csv`, `a (3).csv` and so on that is free once it has been through `tidy`. */
export function numberedUnless(
  name: string,
  isTaken: (name: string) => boolean,
  tidy: (name: string) => string,
): string {
  const [stem, extension] = splitExtension(name);
  let candidate = tidy(name);
  for (let number = 2; isTaken(candidate); number++) candidate = tidy(`${stem} (${number})${extension}`);
  return candidate;
}

/** A name of at most this many bytes. A longer one keeps its start and its extension, and a hash stands for the rest. */
export function withinBytes(name: string, bytes: number): string {
  if (Buffer.byteLength(name) <= bytes) return name;
  const [stem, extension] = splitExtension(name);
  const end = `~${createHash("sha256").update(name).digest("hex").slice(0, 8)}${extension}`;
  const { read } = new TextEncoder().encodeInto(stem, new Uint8Array(bytes - Buffer.byteLength(end)));
  return stem.slice(0, read) + end;
}

function safeName(name: string): string {
  const escaped = name.replace(UNSAFE_CHARACTERS, percentEscape);
  return withinBytes(isReserved(escaped) ? escaped.replace(/^./, percentEscape) : escaped || "_", NAME_BYTES);
}

/** A session's own folder is one that no sandbox shows. */
function isReserved(name: string): boolean {
  return /^(\.\.?$|adk-session-)/.test(foldedName(name)) || (ON_WINDOWS && isWindowsDevice(name));
}

function percentEscape(character: string): string {
  return `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`;
}

function splitExtension(name: string): [stem: string, extension: string] {
  const [extension = ""] = /(?<=[^/])\.\w{1,16}$/.exec(name) ?? [];
  return [name.slice(0, name.length - extension.length), extension];
}

function foldersOf(path: string): string[] {
  return Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index));
}

/** The usual file systems of macOS and Windows take two such spellings for one file. */
function folded(path: string): string {
  return process.platform === "linux" ? path : foldedName(path);
}
