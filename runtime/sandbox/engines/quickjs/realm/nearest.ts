import { distance } from "fastest-levenshtein";

const MAX_NEAREST = 3;
const MAX_COMPARED_LENGTH = 200;

/** The paths that are a few edits from a name, nearest first. Case, punctuation and a namespace do not count. */
export function nearestPaths(name: string, paths: readonly string[]): string[] {
  const wanted = bare(name);
  return paths
    .map((path) => ({ path, edits: Math.min(...[path, ...path.split(".")].map((it) => distance(wanted, bare(it)))) }))
    .filter(({ edits }) => edits <= wanted.length / 3)
    .sort((a, b) => a.edits - b.edits)
    .slice(0, MAX_NEAREST)
    .map(({ path }) => path);
}

function bare(name: string): string {
  return name.slice(0, MAX_COMPARED_LENGTH).toLowerCase().replace(/[-_.]/g, "");
}
