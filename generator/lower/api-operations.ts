import type { ApiDeclaration } from "../../runtime/app/declaration.js";
import { type ApiOperation, isSafeMethod } from "../../runtime/tools/api/operation.js";
import { compact } from "../../runtime/values/json.js";
import { listed, quote } from "../diagnostics/suggest.js";
import type { OpenApiDocument } from "../openapi/document.js";
import { LARGEST_LOCATED, Unservable } from "../openapi/document-node.js";
import { type ListedOperation, listOperations } from "../openapi/listing.js";
import { OperationReader } from "../openapi/operation.js";
import { unlessEmpty } from "../records.js";
import type { Source } from "../source/source.js";
import type * as Written from "../source/spec-types.js";
import type { Path } from "../source/tree.js";

const SHORTEST_MENDED_PREFIX = 5;

type Chosen = Pick<ApiDeclaration, "operations" | "withheldPaths" | "schemas">;

/** Reads the operations that an API's `operations` choose. It gives nothing if one that is asked for is missing. */
export function lowerOperations(
  source: Source,
  written: Written.Api,
  document: OpenApiDocument,
  api: Path,
): Chosen | undefined {
  const { operations: all, unread } = listOperations(document);
  const headers = Object.keys(written.headers ?? {});
  const reader = new OperationReader(document, all, { headers, hasBaseUrl: written.base_url !== undefined });
  const patterns = written.operations ?? [];
  const matches = patterns.map((pattern) => matching(pattern, all));
  const chosen = new Set(matches.flat());
  const operations = new Map<string, ApiOperation>();
  const refused = new Map<ListedOperation, Unservable>();
  for (const operation of all.filter((one) => chosen.has(one))) {
    try {
      operations.set(operation.name, reader.read(operation));
    } catch (error) {
      if (!(error instanceof Unservable)) throw error;
      refused.set(operation, error);
    }
  }

  let isWhole = !source.isDamaged([...api, "operations"]);
  for (const [index, pattern] of patterns.entries()) {
    const at = [...api, "operations", index];
    const found = matches[index] ?? [];
    const isWildcard = pattern.includes("*");
    for (const cause of isWildcard || found.length === 0 ? unread : [])
      source.report("skipped-operation", at, explained(cause));
    for (const operation of found) {
      const cause = refused.get(operation);
      if (!cause) continue;
      const what = `${operation.id ?? operation.name} (${operation.method} ${operation.path})`;
      if (isWildcard) source.report("skipped-operation", at, `${what} is left out: ${explained(cause)}`);
      else source.report("unservable-operation", at, `${what} cannot be a tool: ${explained(cause)}`);
    }
    const served = found.filter((operation) => !refused.has(operation));
    if (found.length === 0)
      source.report("unknown-operation", at, `no operation matches ${quote(pattern)}${hintFor(pattern, all, source)}`);
    else if (isWildcard && served.length === 0)
      source.report("unservable-operation", at, `no operation that ${quote(pattern)} matches can be a tool`);
    isWhole &&= served.length > 0;
  }
  if (!isWhole) return undefined;
  const withheld = all.filter(({ name, method }) => isSafeMethod(method) && !operations.has(name));
  return compact<Chosen>({
    operations: Object.fromEntries(operations),
    withheldPaths: unlessEmpty([...new Set(withheld.map(({ path }) => path))]),
    schemas: unlessEmpty(reader.schemas()),
  });
}

/** A pattern is tried on both the `operationId` and the tool's name. An exact id means no other operation's name. */
function matching(pattern: string, all: readonly ListedOperation[]): ListedOperation[] {
  const exact = all.filter(({ id }) => id === pattern);
  if (exact.length > 0) return exact;
  const pieces = pattern.split(/\*+/).map((piece) => piece.replace(/\W/g, "\\$&"));
  const expression = new RegExp(`^${pieces.join(".*")}$`, "s");
  return all.filter(({ id, name }) => expression.test(name) || (id !== undefined && expression.test(id)));
}

function hintFor(pattern: string, all: readonly ListedOperation[], source: Source): string {
  const names = all.map(({ id, name }) => id ?? name);
  const shown = names.length > 6 ? [...names.slice(0, 5), `${names.length - 5} more`] : names;
  const stem = pattern.replace(/\*$/, "");
  // Any short prefix is within two edits of any other, so it would be no guess at what was meant.
  const prefixes = stem.length < SHORTEST_MENDED_PREFIX ? [] : names.map((name) => `${name.slice(0, stem.length)}*`);
  const candidates = stem === pattern ? names : prefixes;
  return source.suggest(pattern, () => candidates, `the document has ${listed(shown, "and") || "none"}`);
}

function explained({ message, node }: Unservable): string {
  if (node.file.text.length > LARGEST_LOCATED) return `${message} (${node.file.path}${node.pointer})`;
  const { file, line, column } = node.place();
  return `${message} (${file}:${line}:${column})`;
}
