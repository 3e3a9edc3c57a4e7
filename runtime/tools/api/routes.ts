// Which operation a path leads to. Servers tidy a path before they route it, each in its own way, so all ways count.
import { unescape as percentDecoded } from "node:querystring";
import { type ApiOperation, PATH_VARIABLE, pathPattern } from "./operation.js";

/** A proxy and the server behind it may each decode a path. */
const DECODINGS = 3;

/** How a path that fills the operation's template could reach something else, if it could. */
export function detourOf(
  { path: template, subpaths = [], otherPaths }: ApiOperation,
  path: string,
): string | undefined {
  const segments = path.split("/");
  for (const [index, part] of withoutQuery(template).split("/").entries()) {
    const names = Array.from(part.matchAll(PATH_VARIABLE), ([, name]) => name).join(", ");
    if (names === "") continue;
    const pieces = decoded(segments[index] ?? "").split("/");
    if (pieces.every((piece) => /^\.?$/.test(piece.trim())))
      return `${names}: a part of the path cannot be empty or "."`;
    if (pieces.some((piece) => /^\s*\.\.\s*(;|$)/.test(piece))) return `${names}: a part of the path cannot be ".."`;
    const step = pieces.slice(1).find((piece) => subpaths.includes("*") || spelledBy(piece, subpaths) !== undefined);
    if (step !== undefined) return `${names}: "/${step}" would lead to another operation`;
  }
  const other = spelledBy(path, otherPaths);
  return other && `they spell ${other}, which is the path of another operation`;
}

/** Whether a request to this path, which is relative to the base URL, can reach this operation and no other. */
export function isPathOf(operation: ApiOperation, path: string, query: URLSearchParams): boolean {
  const fixed = [...new URLSearchParams(operation.path.split("?")[1])];
  return (
    pathPattern(withoutQuery(operation.path)).test(path) &&
    fixed.every(([name, value]) => query.get(name) === value) &&
    detourOf(operation, path) === undefined
  );
}

/** The first of the templates that some server would take this path for. */
export function spelledBy(path: string, templates: readonly string[] = []): string | undefined {
  if (templates.length === 0) return undefined;
  const readings = readingsOf(path);
  return templates.find((template) => {
    const pattern = pathPattern(withoutQuery(template));
    return readings.some((reading) => pattern.test(reading));
  });
}

/** A template without its fixed query, or a final slash. */
export function withoutQuery(template: string): string {
  return template.replace(/\?.*/s, "").replace(/(?<=.)\/$/, "");
}

function readingsOf(path: string): string[] {
  const segmentWise = path.split("/").map((segment) => decoded(segment).replaceAll("/", "%2F"));
  const readings = new Set([segmentWise.join("/"), decoded(path)]);
  for (const tidied of TIDYINGS) for (const reading of [...readings]) readings.add(tidied(reading));
  return [...readings];
}

const TIDYINGS: readonly ((path: string) => string)[] = [
  // A proxy that sends on what it has decoded lets these end the path.
  (path) => path.replace(/[?#\0].*/s, ""),
  // Servlet containers drop the parameters of each segment.
  (path) => path.replace(/;[^/]*/g, ""),
  // Blanks and final dots are trimmed, and a segment that is then empty is dropped.
  (path) => {
    const segments = path.split("/").map((segment) => segment.trim().replace(/(?<!\.)\.+$/, ""));
    return segments.filter((segment, index) => index === 0 || segment !== "").join("/");
  },
  // Rails and others take a suffix such as `.json` for the format of the reply.
  (path) => path.replace(/\.\w+$/, ""),
  (path) => path.replace(/((?:^|\/)[^./]+)\.[\w.]+$/, "$1"),
];

function decoded(text: string): string {
  let plain = text;
  for (let round = 0; round < DECODINGS; round++) plain = percentDecoded(plain);
  return plain.normalize("NFKC").replaceAll("\\", "/");
}
