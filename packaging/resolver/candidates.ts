import type { Pin } from "../lock.js";
import { allows, isExact, isPrerelease, namesPrerelease } from "../requirements/versions.js";
import { type Listing, listReleases, pinnedRelease, type Release } from "./releases.js";

const SHOWN_VERSIONS = 5;

/** Which releases of a package may be tried, and in what order. */
export class Candidates {
  readonly #listings = new Map<string, Promise<Listing>>();
  /** Ranges that turned up after their package was chosen. One may ask for a pre-release or a yanked release. */
  readonly #lateRanges = new Map<string, Set<string>>();

  constructor(
    readonly locals: ReadonlyMap<string, Release>,
    readonly pins: ReadonlyMap<string, Pin>,
    readonly signal: AbortSignal | undefined,
  ) {}

  /** A local wheel is the only choice. Otherwise the pin comes first, and the index is asked only if that fails. */
  async *of(name: string, ranges: readonly string[]): AsyncGenerator<Release> {
    const fits = ({ version }: { version: string }): boolean => ranges.every((range) => allows(range, version));
    const local = this.locals.get(name);
    if (local) return yield* [local].filter(fits);
    const pin = this.pins.get(name);
    if (pin && fits(pin)) yield pinnedRelease(pin, this.signal);

    const fitting = (await this.#listing(name)).releases.filter(fits);
    const hasFinal = fitting.some(({ version, yanked }) => !yanked && !isPrerelease(version));
    const isWanted = ({ version, yanked }: Release, by: readonly string[]): boolean =>
      (!yanked || by.some(isExact)) && (!isPrerelease(version) || !hasFinal || by.some(namesPrerelease));
    const untried = fitting.filter(({ version }) => version !== pin?.version);
    yield* untried.filter((release) => isWanted(release, ranges));
    for (const release of untried.filter((other) => !isWanted(other, ranges))) {
      const late = [...(this.#lateRanges.get(name) ?? [])].filter((range) => allows(range, release.version));
      if (isWanted(release, [...ranges, ...late])) yield release;
    }
  }

  noteLateRange(name: string, range: string): void {
    this.#lateRanges.set(name, (this.#lateRanges.get(name) ?? new Set<string>()).add(range));
  }

  /** Says which versions of a package exist, for a message. */
  async describe(name: string): Promise<string> {
    const local = this.locals.get(name);
    if (local) return `the local wheel is ${name} ${local.version}`;
    const { releases, lack } = await this.#listing(name);
    const versions = releases
      .slice(0, SHOWN_VERSIONS)
      .map(({ version, yanked }) => version + (yanked ? " (yanked)" : ""));
    const more = releases.length > SHOWN_VERSIONS ? " and older" : "";
    return releases.length === 0 ? lack : `the sandbox can load ${name} ${versions.join(", ")}${more}`;
  }

  #listing(name: string): Promise<Listing> {
    const listing = this.#listings.get(name) ?? listReleases(name, this.signal);
    this.#listings.set(name, listing);
    return listing;
  }
}
