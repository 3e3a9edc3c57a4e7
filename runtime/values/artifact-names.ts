import { compareText } from "./compare-text.js";
import { fitsInUrl } from "./names.js";
import { safePath, safePaths, withinBytes } from "./safe-path.js";

const LONGEST_NAME_BYTES = 512;

/** The name under which a file is saved as an artifact. It never makes that one of the user's, which all sessions share. */
export function sessionArtifactName(fileName: string): string {
  const name = fileName.replace(/^user:/, "user%3A").replace(/\p{Cs}/gu, "\ufffd");
  return fitsInUrl(name) ? name : withinBytes(name.replace(/^\.(?=\.?$)/, "%2E"), LONGEST_NAME_BYTES);
}

/** Where each of a session's own artifacts lies below `/artifacts`. A name that is a plain path has the first claim on it. */
export function artifactPaths(names: Iterable<string>): Map<string, string> {
  const own = [...new Set(names)].filter((name) => !name.startsWith("user:")).sort(compareText);
  const isPlain = (name: string): boolean => safePath(name.normalize()) === name;
  return safePaths([...own.filter(isPlain), ...own.filter((name) => !isPlain(name))]);
}
