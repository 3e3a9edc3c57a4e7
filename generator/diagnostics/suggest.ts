import { distance } from "fastest-levenshtein";

/** Only this many of a file's errors get a hint. Each hint searches the file, so more would take quadratic time. */
export const MAX_SEARCHES = 200;

/** The nearest candidate, if it is near enough to be what was meant. */
export function nearest(name: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = Math.min(Math.max(2, Math.floor(name.length / 3)), name.length - 1) + 1;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - name.length) >= bestDistance) continue;
    const apart = distance(name.toLowerCase(), candidate.toLowerCase());
    if (apart < bestDistance && candidate !== name) {
      best = candidate;
      bestDistance = apart;
    }
  }
  return best;
}

/** Returns the end of a message: a "did you mean" if a candidate is near, and otherwise `fallback`. */
export function suggestion(name: string, candidates: Iterable<string>, fallback = ""): string {
  const near = nearest(name, candidates);
  if (near !== undefined) return `; did you mean ${quote(near)}?`;
  return fallback && `; ${fallback}`;
}

export function quote(value: unknown): string {
  return JSON.stringify(value);
}

/** Joins words as a sentence would, as in "a, b or c". */
export function listed(words: readonly string[], conjunction: "and" | "or"): string {
  return words.length < 2 ? words.join("") : `${words.slice(0, -1).join(", ")} ${conjunction} ${words.at(-1)}`;
}
