import { wordsInRun } from "../values/word-breaks.js";

/** Splitting a longer text would hold up every other run. */
const MAX_READ_CHARACTERS = 500_000;

export const MAX_QUERY_WORDS = 64;

/** The distinct words of a text, in lower case, as memory is searched by them. */
export function wordsOf(text: string): string[] {
  const runs =
    text
      .slice(0, MAX_READ_CHARACTERS)
      .normalize("NFKC")
      .toLowerCase()
      .match(/[\p{L}\p{N}\p{M}]{1,200}/gu) ?? [];
  return [...new Set(runs.flatMap(wordsInRun))];
}
