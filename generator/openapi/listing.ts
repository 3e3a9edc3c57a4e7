import { toolNameProblem } from "../../runtime/values/names.js";
import type { OpenApiDocument } from "./document.js";
import { type DocumentNode, Unservable } from "./document-node.js";

const METHODS: ReadonlySet<string> = new Set("get put post delete options head patch trace query".split(" "));
const LONGEST_NAME = 64;

/** An operation as the document lists it, before anything within it is read. */
export interface ListedOperation {
  /** Its tool's name. */
  readonly name: string;
  readonly id: string | undefined;
  readonly method: string;
  readonly path: string;
  readonly node: DocumentNode;
  readonly pathItem: DocumentNode;
}

export interface Listing {
  readonly operations: readonly ListedOperation[];
  /** Why some operations are unknown. */
  readonly unread: readonly Unservable[];
}

/** Names are given over the whole document, so that an operation's name does not depend on which others are chosen. */
export function listOperations(document: OpenApiDocument): Listing {
  const found: Omit<ListedOperation, "name">[] = [];
  const unread: Unservable[] = [];
  const resolved = (written: DocumentNode, what: string): DocumentNode | undefined => {
    try {
      return document.resolved(written);
    } catch (error) {
      if (!(error instanceof Unservable)) throw error;
      unread.push(new Unservable(`${what} cannot be read: ${error.message}`, error.node));
      return undefined;
    }
  };
  for (const entry of document.root.children("paths").filter(({ key }) => !key.startsWith("x-"))) {
    const pathItem = resolved(entry, `the operations of ${entry.key}`);
    if (!pathItem) continue;
    // A fragment only keeps two entries for one path apart.
    const path = entry.key.replace(/#.*/s, "");
    for (const key of Object.keys(pathItem.value ?? {}).filter((method) => METHODS.has(method))) {
      const method = key.toUpperCase();
      // OpenAPI allows no reference in place of an operation, but large documents are split in that way.
      const node = resolved(pathItem.at(key), `${method} ${path}`);
      if (node) found.push({ id: String(node.get("operationId") ?? "") || undefined, method, path, node, pathItem });
    }
  }
  const names = new Map<object, string>();
  const taken = new Set<string>();
  const isExact = ({ id }: (typeof found)[number]): boolean => id !== undefined && !toolNameProblem(id);
  // An id that can be a name as it is has the first claim on that name.
  for (const operation of [...found.filter(isExact), ...found.filter((other) => !isExact(other))]) {
    const { id = "", method, path } = operation;
    const wanted = isExact(operation) ? id : portable(id) || portable(`${method.toLowerCase()} ${path}`);
    names.set(operation, claimName(wanted, taken, LONGEST_NAME));
  }
  return { operations: found.map((operation) => ({ ...operation, name: names.get(operation) ?? "" })), unread };
}

function portable(text: string): string {
  const words = text
    .normalize("NFKD")
    .replace(/\p{M}/gu, "")
    .split(/[^\w-]+/);
  return words
    .filter(Boolean)
    .join("_")
    .replace(/^(?=[\d-])/, "_");
}

/** Takes `wanted`, or else the first free name that has a number after it. */
export function claimName(wanted: string, taken: Set<string>, longest = Number.POSITIVE_INFINITY): string {
  let name = wanted.slice(0, longest);
  for (let count = 2; taken.has(name); count++) name = `${wanted.slice(0, longest - `_${count}`.length)}_${count}`;
  taken.add(name);
  return name;
}
