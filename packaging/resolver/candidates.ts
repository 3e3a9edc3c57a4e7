import { rcompare } from "@renovatebot/pep440";
import { AdkError } from "../../runtime/core/error.js";
import { distributedPin, isCompiled } from "../distribution/distributed-pin.js";
import type { Pin } from "../lock.js";
import { allows, isExact, isPrerelease, namesPrerelease } from "../requirements/versions.js";
import { type Listing, listReleases, pinnedRelease, type Release } from "./releases.js";

const SHOWN_VERSIONS = 5;

/** Which releases of a package may be tried, and in what order. They come from the index and Pyodide's distribution. */
export class Candidates {
  readonly #listings = new Map<string, Promise<Listing>>();
  /** Ranges that turned up after their package was chosen. One may ask for a pre-release or a yanked release. */
  readonly #lateRanges = new Map<string, Set<string>>();

  constructor(
    readonly locals: ReadonlyMap<string, Release>,
    readonly pins: ReadonlyMap<string, Pin>,
    readonly signal: AbortSignal | undefined,
  ) {}

  /**
   * A local wheel is the only choice. Otherwise the pin comes first, then the distribution's release if one of the
   * distribution's packages needs it, and the index is asked only if those fail.
   */
  async *of(name: string, ranges: readonly string[], forDistribution: boolean): AsyncGenerator<Release> {
    const fits = ({ version }: { version: string }): boolean => ranges.every((range) => allows(range, version));
    const local = this.locals.get(name);
    if (local) return yield* [local].filter(fits);
    const pin = this.pins.get(name);
    if (pin && fits(pin)) yield pinnedRelease(pin, this.signal);
    const distributed = distributedPin(name);
    const isOpen = distributed && fits(distributed) && distributed.sha256 !== pin?.sha256;
    const own = isOpen ? [pinnedRelease(distributed, this.signal)] : [];
    if (forDistribution) yield* own.splice(0);

    const listed = await this.#listing(name).then(
      ({ releases }) => releases.filter(fits),
      (error: unknown) => {
        // An index seldom has a compiled package for this platform, so one can be locked with no network.
        const isOutage = error instanceof AdkError && error.kind === "io";
        if (isOutage && distributed && isCompiled(distributed) && fits(distributed)) return [];
        throw error;
      },
    );
    const fitting = [...listed, ...own].sort((a, b) => rcompare(a.version, b.version));
    const hasFinal = fitting.some(({ version, yanked }) => !yanked && !isPrerelease(version));
    const isWanted = ({ version, yanked }: Release, by: readonly string[]): boolean =>
      (!yanked || by.some(isExact)) && (!isPrerelease(version) || !hasFinal || by.some(namesPrerelease));
    const untried = fitting.filter(
      (release) => release.distributed || pin?.distribution || release.version !== pin?.version,
    );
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
    const listed = releases.length === 0 ? lack : `the sandbox can load ${name} ${versions.join(", ")}${more}`;
    const distributed = distributedPin(name);
    return distributed ? `Pyodide's distribution has ${name} ${distributed.version}; otherwise, ${listed}` : listed;
  }

  #listing(name: string): Promise<Listing> {
    const listing = this.#listings.get(name) ?? listReleases(name, this.signal);
    this.#listings.set(name, listing);
    return listing;
  }
}
