import querystring from "node:querystring";
import type { Artifacts } from "../../../core/artifacts.js";

/** What a `GET` asks about one artifact. */
export interface ArtifactQuery {
  readonly name: string;
  readonly wants: "part" | "versions" | "metadata" | "all metadata";
  readonly version?: string | undefined;
}

/** The ways to read what follows `artifacts/`, the likeliest first. The last is there to refuse a wrong version. */
const READINGS: readonly (readonly [RegExp, ArtifactQuery["wants"]])[] = [
  [/^(.+)\/versions\/metadata$/, "all metadata"],
  [/^(.+)\/versions\/([^/]+)\/metadata$/, "metadata"],
  [/^(.+)\/versions\/(\d+|latest)$/, "part"],
  [/^(.+)\/versions$/, "versions"],
  [/^(.+)$/, "part"],
  [/^(.+)\/versions\/([^/]+)$/, "part"],
];

/**
 * ADK's clients do not encode the slashes in a name, so `a/versions` may be a name or a question about `a`.
 * The first reading that names an artifact is taken.
 */
export async function queryFrom(rest: string, artifacts: Artifacts): Promise<ArtifactQuery> {
  const queries = READINGS.flatMap(([pattern, wants]): ArtifactQuery[] => {
    const [, name, version] = pattern.exec(rest) ?? [];
    return name === undefined ? [] : [{ name: nameFrom(name), wants, version }];
  });
  if (queries.length > 1) {
    for (const query of queries) if ((await artifacts.versions(query.name)).length > 0) return query;
  }
  return queries[0] as ArtifactQuery;
}

/** A percent sign that starts no escape stands for itself, as it does for a client that encodes nothing. */
export function nameFrom(encoded: string): string {
  return querystring.unescape(encoded);
}
