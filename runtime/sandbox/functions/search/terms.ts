import { stemmer } from "stemmer";
import { wordsInRun } from "../../../values/word-breaks.js";

const STOP_WORDS: ReadonlySet<string> = new Set(
  `a an and are as at be by can do does for from how i in into is it its me my of on or our s so that the their them
  this to was we what when where which who will with you your`.split(/\s+/),
);

/** Splits `getHTTPStatus` in three, and leaves `URLs` whole. */
const CAMEL_HUMP = /(?<=[\p{Ll}\p{Nd}])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/u;

/** The words of a sentence, or of a name in any case style, in lower case and without accents. */
export function wordsOf(text: string): string[] {
  const plain = text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize("NFC");
  return (plain.match(/[\p{L}\p{M}\p{N}]+/gu) ?? [])
    .flatMap(wordsInRun)
    .flatMap((word) => word.split(CAMEL_HUMP))
    .map((word) => word.toLowerCase());
}

/** A name apart from its style, so that `tracker.create_issue` and "Tracker createIssue" are the same. */
export function lettersOf(name: string): string {
  return wordsOf(name).join("");
}

export function withoutStopWords(words: readonly string[]): string[] {
  return words.filter((word) => !STOP_WORDS.has(word));
}

/** What the forms of a word share, and what is compared. */
export function termOf(word: string): string {
  return stemmer(word);
}

/** Each two neighbours as one word, so that `roll_back` and "rollback" find each other. */
export function compoundsOf(words: readonly string[]): string[] {
  return words.slice(1).map((word, index) => words[index] + word);
}
