import { posix } from "node:path";
import { AHEAD, FILE_TYPE, type FolderEntry } from "./requests.js";

/** The most names that are remembered. To make room, all are forgotten. */
const MAX_NAMES = 50_000;
/** How many names one guess looks at. */
const MAX_SCANNED = 4 * AHEAD.files;

interface Folder {
  readonly files: readonly string[];
  /** Those that no guess has named yet. */
  readonly subfolders: string[];
  /** The place of each file. It is made on first use, since most folders are only listed. */
  places?: ReadonlyMap<string, number>;
}

/** Names within one folder: files that the code may open next, and folders whose status it may then want. */
export interface Guess {
  readonly files: readonly string[];
  readonly subfolders: readonly string[];
}

const NO_GUESS: Guess = { files: [], subfolders: [] };

/**
 * Expects code to go through a folder that it has listed in order, and to open the files whose extensions it has opened
 * before. A wrong guess costs only time, and makes the next one smaller. Paths are absolute and normal.
 */
export class Forecast {
  readonly #folders = new Map<string, Folder>();
  readonly #extensions = new Set<string>();
  #nameCount = 0;
  #reach = 1;

  /** A folder that is listed again is usually being searched for its subfolders, so nothing is guessed then. */
  afterListing(path: string, listing: readonly FolderEntry[]): Guess {
    const entries = listing.slice(0, MAX_NAMES);
    const isKnown = this.#folders.has(path);
    this.#nameCount += 1 + entries.length;
    if (this.#nameCount > MAX_NAMES) {
      this.#folders.clear();
      this.#extensions.clear();
      this.#nameCount = entries.length;
    }
    const named = (kind: number): string[] =>
      entries.filter(([, type]) => (type & FILE_TYPE.mask) === kind).map(([name]) => name);
    // `os.walk` asks about the last one first.
    const subfolders = named(FILE_TYPE.folder).slice(-AHEAD.subfolders).reverse();
    const folder = { files: named(FILE_TYPE.file), subfolders };
    this.#folders.set(path, folder);
    return isKnown ? NO_GUESS : this.#guess(folder, 0);
  }

  afterOpening(path: string): Guess {
    const folder = this.#folders.get(posix.dirname(path));
    if (!folder) return NO_GUESS;
    folder.places ??= new Map(folder.files.map((name, place) => [name, place]));
    const place = folder.places.get(posix.basename(path));
    if (place === undefined) return NO_GUESS;
    this.#extensions.add(posix.extname(path));
    return this.#guess(folder, place + 1);
  }

  /** Takes note of how many files were shown after the last guess, and how many of those the code opened. */
  score(shown: number, used: number): void {
    this.#reach = Math.min(Math.max(this.#reach + used - (shown - used) / 2, 1), AHEAD.files);
  }

  #guess(folder: Folder, start: number): Guess {
    const files: string[] = [];
    for (const name of folder.files.slice(start, start + MAX_SCANNED)) {
      if (!this.#extensions.has(posix.extname(name))) continue;
      if (files.length + 1 > this.#reach) return { files, subfolders: [] };
      files.push(name);
    }
    return { files, subfolders: folder.subfolders.splice(0) };
  }
}
