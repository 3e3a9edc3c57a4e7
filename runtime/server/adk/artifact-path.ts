import querystring from "node:querystring";
import type { Artifacts } from "../../core/artifacts.js";
import type { Fields } from "./fields.js";

/** With a user's and a session's id of the same length, an encoded path still fits in Node's 16 KiB of headers. */
const LONGEST_NAME = 512;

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

/** The name to save an artifact under. One that no URL can hold is refused, since it could not be read or deleted. */
export function newNameFrom(body: Fields): string {
  const name = body.name("filename");
  if (name === "." || name === ".." || name.length > LONGEST_NAME || /\p{Surrogate}/u.test(name)) {
    body.refuse("filename", `must be at most ${LONGEST_NAME} characters of well-formed text, and not "." or ".."`);
  }
  return name;
}
