/** Why a sandbox's entries have no lock. */
export interface Problem<Entry> {
  /** `unresolvable` means that no set of wheels fits, and `unavailable` that a wheel or the index cannot be read. */
  readonly kind: "unresolvable" | "unavailable";
  /** The entry that led to it, as the caller gave it. */
  readonly entry: Entry;
  readonly message: string;
  /** A name that does not exist, and those that do, from which the caller may suggest one. */
  readonly unknown?: { readonly name: string; readonly known: readonly string[] };
}
