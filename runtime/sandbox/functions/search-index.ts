import SearchableMap from "minisearch/SearchableMap";
import { type HostDeclaration, pathOf } from "./host-declaration.js";
import { synonymsOf } from "./search-synonyms.js";
import { compoundsOf, lettersOf, termOf, withoutStopWords, wordsOf } from "./search-terms.js";

/** What a term counts for, by where a function has it. The summary is the first sentence of the description. */
const PLACE = { name: 1, group: 0.8, summary: 0.75, details: 0.5 };
/** What a term counts for, by how it stands to a word of the query. */
const LIKENESS = { same: 1, synonym: 0.7, near: 0.6, compound: 0.5 };
/** What a function gains when the query holds all of its name: in any form, and to the letter, as with a plural. */
const WHOLE_NAME = { meant: 0.3, written: 0.15 };
const INDEXED_CHARACTERS = 1000;

type Weights<Key> = Map<Key, number>;

/**
 * Ranks functions by words. A word counts once for a function, at its best place and likeness. Summing over the places,
 * as BM25 does, lets a noun that is in the name, the description and a parameter outweigh the verb that tells
 * `get_order` from `cancel_order`.
 */
export class SearchIndex {
  readonly #names = new Map<HostDeclaration, readonly string[]>();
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
      this.#names.set(declared, name);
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
    const meantTerms = new Set(readings.flatMap((terms) => [...terms.keys()]));
    for (const [declared, score] of scores) {
      const name = this.#names.get(declared) ?? [];
      const meant = share(withoutStopWords(name), (word) => meantTerms.has(termOf(word)));
      const written = share(name, (word) => words.includes(word));
      scores.set(declared, score * (1 + WHOLE_NAME.meant * meant + WHOLE_NAME.written * written));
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
    const rarity = Math.log(1 + this.#names.size / Math.max(total, 1));
    return [...matches].map(([declared, weight]) => [declared, weight * rarity]);
  }
}

function raise<Key>(weights: Weights<Key>, key: Key, weight: number): void {
  weights.set(key, Math.max(weights.get(key) ?? 0, weight));
}

function share(words: readonly string[], holds: (word: string) => boolean): number {
  return words.filter(holds).length / Math.max(words.length, 1);
}

/** Two letters that changed places are two edits, but one slip. */
function sorted(word: string): string {
  return [...word].sort().join("");
}
