/** A distinct identifier for each name, in their order. A name that had to be changed gives way to one that did not. */
export function distinctIdentifiers(
  names: readonly string[],
  identifierFor: (name: string) => string,
): Map<string, string> {
  const taken = new Set(names.filter((name) => identifierFor(name) === name));
  return new Map(
    names.map((name) => {
      let identifier = identifierFor(name);
      while (identifier !== name && taken.has(identifier)) identifier += "_";
      taken.add(identifier);
      return [name, identifier];
    }),
  );
}
