import type { Code } from "../diagnostics/catalogue.js";
import { type Diagnostic, diagnostic, type Place } from "../diagnostics/diagnostic.js";
import { listed, MAX_SEARCHES, suggestion } from "../diagnostics/suggest.js";
import { SECTIONS } from "../ir.js";
import type { TextFile } from "./text-file.js";
import { type Node, nearestEntry, type Path } from "./tree.js";

/** What a diagnostic points at: a value, its key, a piece of text within the value, or a given place. */
export type Where = Path | { readonly keyOf: Path } | { readonly within: Path; readonly text: string } | Place;

/**
 * Finds where a name or a placeholder stands whole, and not inside a longer name or doubled braces. Returns -1 if it
 * never does.
 */
function offsetOfWhole(piece: string, text: string): number {
  const joins = piece.startsWith("{") ? /[{$]/ : /[\p{L}\p{N}_-]/u;
  const tail = (offset: number): string => (piece.startsWith("{") ? "" : text.charAt(offset + piece.length));
  let offset = text.indexOf(piece);
  while (offset >= 0 && joins.test(text.charAt(offset - 1) + tail(offset))) offset = text.indexOf(piece, offset + 1);
  return offset;
}

/** A parsed YAML file, and what has been found wrong with it. */
export class Source {
  /** The nodes that hold a value which was dropped as invalid, at any depth. */
  readonly #damaged = new Set<Node>();
  /** The keys that were dropped from each map. */
  readonly #dropped = new Map<Node, Set<string>>();

  /** The files of the specs that it imports. */
  imported: readonly Source[] = [];

  constructor(
    readonly file: TextFile,
    readonly root: Node,
    readonly diagnostics: Diagnostic[],
  ) {}

  report(code: Code, where: Where, message: string): void {
    this.diagnostics.push(diagnostic(code, this.placeOf(where), message));
  }

  /**
   * Returns a "did you mean" for the end of a message, or `fallback` if no candidate is near or the file has many
   * errors.
   */
  suggest(name: string, candidates: () => Iterable<string>, fallback = ""): string {
    return suggestion(name, this.diagnostics.length < MAX_SEARCHES ? candidates() : [], fallback);
  }

  placeOf(where: Where): Place {
    if ("line" in where) return where;
    const path = "keyOf" in where ? where.keyOf : "within" in where ? where.within : where;
    const holder = this.#holderOf(path);
    if (holder !== this) return holder.placeOf(where);
    const { node, keyRange, exact } = nearestEntry(this.root, path);
    if ("keyOf" in where || !exact) return this.file.placeOf(keyRange ?? node.range);
    if (!("within" in where) || this.diagnostics.length >= MAX_SEARCHES) return this.file.placeOf(node.range);
    const offset = offsetOfWhole(where.text, this.file.text.slice(node.range.start, node.range.end));
    if (offset < 0) return this.file.placeOf(node.range);
    return this.file.placeOf({ start: node.range.start + offset, end: node.range.start + offset + where.text.length });
  }

  /** The file that holds the entry of a section at which `path` starts. */
  #holderOf(path: Path): Source {
    const holds = ({ root }: Source): boolean => nearestEntry(root, path.slice(0, 2)).exact;
    const isEntry = this.imported.length > 0 && path.length > 1 && SECTIONS.some((section) => section === path[0]);
    return (isEntry && !holds(this) && this.imported.find(holds)) || this;
  }

  /** A scalar as it was typed: `1.10` and not `1.1`. */
  typedAt(path: Path): string {
    const { node } = nearestEntry(this.root, path);
    return node.kind === "scalar" ? node.typed : "";
  }

  /**
   * Lists a map's keys, with those that were dropped, so that a broken declaration is not also reported as an unknown
   * name.
   */
  keysAt(path: Path): string[] {
    const { node, exact } = nearestEntry(this.root, path);
    return exact && node.kind === "map" ? [...node.entries.keys(), ...(this.#dropped.get(node) ?? [])] : [];
  }

  /** Whether something under `path` was dropped, so that what seems missing there has been reported already. */
  isDamaged(path: Path): boolean {
    const { node, exact } = nearestEntry(this.root, path);
    if (exact) return this.#damaged.has(node);
    return path.some((step, index) =>
      this.#dropped.get(nearestEntry(this.root, path.slice(0, index)).node)?.has(String(step)),
    );
  }

  /** Takes invalid values out, so that the rest can still be checked. */
  drop(paths: readonly Path[]): void {
    const targets = paths.map((path) => ({
      path,
      chain: path.map((_, end) => nearestEntry(this.root, path.slice(0, end)).node),
      ...nearestEntry(this.root, path),
    }));
    const doomed = new Set(targets.flatMap(({ node, exact }) => (exact ? [node] : [])));
    for (const { path, chain } of targets) {
      for (const ancestor of chain) this.#damaged.add(ancestor);
      const parent = chain.at(-1);
      const key = String(path.at(-1));
      if (parent?.kind !== "map") continue;
      parent.entries.delete(key);
      this.#dropped.set(parent, (this.#dropped.get(parent) ?? new Set<string>()).add(key));
    }
    for (const parent of new Set(targets.map(({ chain }) => chain.at(-1)))) {
      if (parent?.kind === "list") parent.items = parent.items.filter((item) => !doomed.has(item));
    }
  }

  /**
   * Returns the one of `keys` that the map at `path` has. It is an error for the map to have none, or more than one.
   */
  oneOf<Key extends string>(
    path: Path,
    map: { readonly [K in Key]?: unknown },
    keys: readonly Key[],
    what: string,
  ): Key | undefined {
    const [first, ...others] = Object.keys(map).flatMap((key) => keys.filter((candidate) => candidate === key));
    for (const other of others)
      this.report("conflicting-keys", { keyOf: [...path, other] }, `${what} has both ${first} and ${other}; keep one`);
    if (first === undefined && !this.isDamaged(path))
      this.report("missing-key", { keyOf: path }, `${what} needs one of ${listed(keys, "or")}`);
    return first;
  }
}
