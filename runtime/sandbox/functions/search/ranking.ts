import SearchableMap from "minisearch/SearchableMap";
import { type HostDeclaration, pathOf } from "../host-declaration.js";
import { synonymsOf } from "./synonyms.js";
import { compoundsOf, lettersOf, termOf, withoutStopWords, wordsOf } from "./terms.js";

/** What a term counts for, by where a function has it. The summary is the first sentence of the description. */
const PLACE = { name: 1, group: 0.8, summary: 0.9, details: 0.65 };
/** What a term counts for, by how it stands to a word of the query. */
const LIKENESS = { same: 1, synonym: 0.7, near: 0.6, compound: 0.5 };
/**
 * What a function gains when the query leaves out nothing of its name, or of its summary. That puts "Create an order"
 * before "Create a note on an order". A name that is written to the letter gains more, which tells a plural apart.
 */
const WHOLE = { name: 1, summary: 1, written: 0.15 };
const INDEXED_CHARACTERS = 1000;

type Weights<Key> = Map<Key, number>;

/** What a function is known by: the terms of its name and of its summary, and the words of its name. */
interface Titles {
  readonly name: readonly string[];
  readonly summary: readonly string[];
  readonly written: readonly string[];
}

/**
 * Ranks functions by words. A word counts once for a function, at its best place and likeness. Summing over the places,
 * as BM25 does, lets a noun that is in the name, the description and a parameter outweigh the verb that tells
 * `get_order` from `cancel_order`.
 */
export class SearchIndex {
  readonly #titles = new Map<HostDeclaration, Titles>();
  readonly #byLetters = new Map<string, HostDeclaration[]>();
  readonly #places = new Map<string, Weights<HostDeclaration>>();
  /** Each word with its term. A typo is near a word, and often far from that word's stem. */
  readonly #vocabulary = new SearchableMap<string>();

  constructor(functions: readonly HostDeclaration[]) {
    for (const declared of functions) {
      const { namespace = "", group = "", description, parameters } = declared;
      const name = wordsOf(declared.name);
      const text = description.trim().slice(0, INDEXED_CHARACTERS);
      const [summary = "", ...details] = text.split(/[.!?]\s|[。\n]/);
      this.#titles.set(declared, { written: name, name: termsOf(name), summary: termsOf(wordsOf(summary)) });
      for (const letters of new Set([name.join(""), lettersOf(pathOf(declared))])) {
        this.#byLetters.set(letters, [...this.named(letters), declared]);
      }
      this.#add(declared, [...name, ...compoundsOf(name)], PLACE.name);
      this.#add(declared, wordsOf(`${namespace} ${group}`), PLACE.group);
      this.#add(declared, wordsOf(summary), PLACE.summary);
      this.#add(declared, wordsOf([...details, ...Object.keys(parameters.properties ?? {})].join(" ")), PLACE.details);
    }
  }

  /** The functions whose name or path has just these letters. */
  named(letters: string): readonly HostDeclaration[] {
    return this.#byLetters.get(letters) ?? [];
  }

  /** The score of each function that matches any of the words. */
  scores(words: readonly string[]): Weights<HostDeclaration> {
    const readings = [
      ...[...new Set(withoutStopWords(words))].map((word) => this.#readingsOf(word)),
      ...compoundsOf(words).map((word) => new Map([[termOf(word), LIKENESS.compound]])),
    ];
    const scores: Weights<HostDeclaration> = new Map();
    for (const terms of readings) {
      for (const [declared, score] of this.#match(terms)) scores.set(declared, (scores.get(declared) ?? 0) + score);
    }
    const meant: Weights<string> = new Map();
    for (const [term, likeness] of readings.flatMap((terms) => [...terms])) raise(meant, term, likeness);
    const likenessOf = (term: string): number => meant.get(term) ?? 0;
    for (const [declared, { name, summary, written }] of this.#titles) {
      const score = scores.get(declared);
      if (score === undefined) continue;
      const gain =
        WHOLE.name * mean(name.map(likenessOf)) +
        WHOLE.summary * mean(summary.map(likenessOf)) +
        WHOLE.written * mean(written.map((word) => Number(words.includes(word))));
      scores.set(declared, score * (1 + gain));
    }
    return scores;
  }

  #add(declared: HostDeclaration, words: readonly string[], place: number): void {
    for (const word of withoutStopWords(words)) {
      const term = this.#vocabulary.fetch(word, () => termOf(word));
      const places = this.#places.get(term) ?? new Map();
      this.#places.set(term, places);
      raise(places, declared, place);
    }
  }

  /** The terms that a word of the query may stand for. Only a word that nothing here knows is taken for a typo. */
  #readingsOf(word: string): Weights<string> {
    const own = termOf(word);
    const terms: Weights<string> = new Map([[own, LIKENESS.same]]);
    for (const term of synonymsOf(own)) raise(terms, term, LIKENESS.synonym);
    // Counted in bytes, two Chinese or Korean characters are enough to begin a longer word.
    if (Buffer.byteLength(word) >= 4) {
      for (const term of this.#vocabulary.atPrefix(word).values()) raise(terms, term, LIKENESS.near);
    }
    if (word.length >= 4 && ![...terms.keys()].some((term) => this.#places.has(term))) {
      for (const [known, [term, edits]] of this.#vocabulary.fuzzyGet(word, 2)) {
        if (edits === 1 || word.length >= 8 || sorted(known) === sorted(word)) raise(terms, term, LIKENESS.near);
      }
    }
    return terms;
  }

  /** What one word is worth to each function. The fewer functions match it, the more that is. */
  #match(terms: Weights<string>): [HostDeclaration, number][] {
    const matches: Weights<HostDeclaration> = new Map();
    for (const [term, likeness] of terms) {
      for (const [declared, place] of this.#places.get(term) ?? []) raise(matches, declared, place * likeness);
    }
    const total = [...matches.values()].reduce((sum, weight) => sum + weight, 0);
    const rarity = Math.log(1 + this.#titles.size / Math.max(total, 1));
    return [...matches].map(([declared, weight]) => [declared, weight * rarity]);
  }
}

function raise<Key>(weights: Weights<Key>, key: Key, weight: number): void {
  weights.set(key, Math.max(weights.get(key) ?? 0, weight));
}

function mean(numbers: readonly number[]): number {
  return numbers.reduce((sum, number) => sum + number, 0) / Math.max(numbers.length, 1);
}

function termsOf(words: readonly string[]): string[] {
  return withoutStopWords(words).map(termOf);
}

/** Two letters that changed places are two edits, but one slip. */
function sorted(word: string): string {
  return [...word].sort().join("");
}
