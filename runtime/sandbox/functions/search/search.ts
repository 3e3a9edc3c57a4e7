import type { Language } from "../../../core/tool.js";
import { describeGroups, listWithin } from "../groups.js";
import { type HostDeclaration, pathOf } from "../host-declaration.js";
import { SearchIndex } from "./ranking.js";
import { COMMENT, stubWithin } from "./stub.js";
import { lettersOf, wordsOf } from "./terms.js";

const MATCHES = 5;
const QUERY_CHARACTERS = 300;
const QUERY_WORDS = 24;
/** The best match has the most room, so a search for a function's name gives the most of it. */
const BYTES = { best: 8192, other: 2048, list: 8192 };

const indexes = new WeakMap<readonly HostDeclaration[], SearchIndex>();

/**
 * What `search_functions` gives to code: the stubs of the best matches, best first. A group's name also gives the names
 * of its functions, and a query with no word gives the groups. The list must not change once it has been searched.
 */
export function searchFunctions(functions: readonly HostDeclaration[], query: string, language: Language): string {
  if (functions.length === 0) return "There are no functions.";
  const asked = query.trim().slice(0, QUERY_CHARACTERS);
  const words = wordsOf(asked).slice(0, QUERY_WORDS);
  if (words.length === 0) return describeGroups(functions, BYTES.list).join("\n");
  const index = indexes.get(functions) ?? new SearchIndex(functions);
  indexes.set(functions, index);

  const members = membersOf(functions, lettersOf(asked));
  const scores = index.scores(words);
  const closeness = closenessTo(asked, index, new Set(members));
  const stubs = functions
    .map((declared) => ({ declared, closeness: closeness(declared), score: scores.get(declared) ?? 0 }))
    .filter(({ closeness, score }) => closeness > 0 || score > 0)
    .sort((left, right) => right.closeness - left.closeness || right.score - left.score)
    .slice(0, MATCHES)
    .map(({ declared }, rank) => stubWithin(declared, language, rank === 0 ? BYTES.best : BYTES.other));
  if (stubs.length === 0) return "No function matches. Try other words, or the name of a group.";
  if (members.length > MATCHES) {
    const names = members.map(({ name }) => name);
    stubs.push(`${COMMENT[language]} All ${names.length} in this group: ${listWithin(names, BYTES.list)}`);
  }
  return stubs.join("\n\n");
}

function membersOf(functions: readonly HostDeclaration[], letters: string): HostDeclaration[] {
  const groups = new Set(functions.flatMap(({ namespace, group }) => [namespace, group]));
  const named = new Set([...groups].filter((group) => group !== undefined && lettersOf(group) === letters));
  return functions.filter(({ namespace, group }) => named.has(namespace) || named.has(group));
}

/** How surely the query names a function, from 0 up. That outranks any score. */
function closenessTo(
  query: string,
  index: SearchIndex,
  members: ReadonlySet<HostDeclaration>,
): (declared: HostDeclaration) => number {
  // Among other words, a plain one such as "search" is meant as a word, even if it is also a function's name.
  const tokens = query.split(/[^\p{ID_Continue}$.]+/u).filter(Boolean);
  const mentioned = new Set(tokens.filter((token) => tokens.length === 1 || wordsOf(token).length > 1));
  const restyled = index.named(lettersOf(query));
  return (declared) =>
    [
      members.has(declared),
      restyled.includes(declared),
      mentioned.has(declared.name),
      mentioned.has(pathOf(declared)),
    ].lastIndexOf(true) + 1;
}
