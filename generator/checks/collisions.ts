import { quote } from "../diagnostics/suggest.js";
import type { Section, Spec } from "../ir.js";
import { NAMESPACE } from "../lower/lowering.js";
import type { Source, Where } from "../source/source.js";

/** A spec, its file, and the entry of the importer's `imports` that brings it. */
export interface Party {
  readonly spec: Pick<Spec, "handlers">;
  readonly source: Source;
  readonly importedAt?: Where;
}

/** The sections within which no two entries may share a name. */
const GROUPS: readonly (readonly Section[])[] = [Object.keys(NAMESPACE) as Section[], ["types"], ["models"], ["state"]];

/** Reports each name that two specs declare, in the importer, which comes last. It tells whether there was none. */
export function checkCollisions(parties: readonly Party[], importer: Source): boolean {
  const claims = new Map<string, { party: Party; where: Where }>();
  let isClean = true;
  const claim = (group: string, name: string, party: Party, where: Where): void => {
    const earlier = claims.get(`${group} ${name}`) ?? { party, where };
    claims.set(`${group} ${name}`, earlier);
    if (earlier.party === party) return;
    const [first, second] = [earlier, { party, where }].map((one) => {
      const { file, line, column } = one.party.source.placeOf(one.where);
      return `${file}:${line}:${column}`;
    });
    const what = group === "handlers" ? `the handler ${quote(name)} is named` : `${quote(name)} is declared`;
    importer.report(
      "name-collision",
      party.importedAt ?? where,
      `${what} both at ${first} and at ${second}; rename one`,
    );
    isClean = false;
  };
  for (const party of parties) {
    for (const [group, sections] of GROUPS.entries()) {
      for (const section of sections) {
        for (const key of party.source.keysAt([section]))
          claim(String(group), section === "state" ? key.replace(/\?$/, "") : key, party, { keyOf: [section, key] });
      }
    }
  }
  // A function's handler has the function's name, so a collision of those would be reported twice.
  for (const party of isClean ? parties : [])
    for (const [name, [use]] of party.spec.handlers) if (use) claim("handlers", name, party, use.at);
  return isClean;
}
