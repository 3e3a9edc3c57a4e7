import { messageOf } from "../../runtime/core/error.js";
import { compareText } from "../../runtime/values/compare-text.js";
import { compact } from "../../runtime/values/json.js";
import { compiledAgainst } from "../distribution/distributed-pin.js";
import type { Pin } from "../lock.js";
import type { PackageEntry } from "../requirements/entry.js";
import { parseRequirement, type Requirement, requirementText } from "../requirements/requirement.js";
import { PYTHON_VERSION } from "../requirements/target.js";
import { allows } from "../requirements/versions.js";
import type { Candidates } from "./candidates.js";
import type { Problem } from "./problem.js";
import { fitsPython, type Release } from "./releases.js";

const MAX_TRIES = 2000;

interface Demand<Entry> extends Requirement {
  /** The spec's entry that led here. */
  readonly entry: Entry;
  /** The packages whose chosen versions led here. */
  readonly causes: readonly string[];
  /** Who makes the demand, for a message. */
  readonly by: string;
  /** Whether a package of Pyodide's distribution makes it. */
  readonly forDistribution?: boolean | undefined;
}

interface State<Entry> {
  /** The demands before the index `next` have been met. */
  readonly demands: readonly Demand<Entry>[];
  readonly next: number;
  readonly chosen: ReadonlyMap<string, Release>;
  readonly pins: ReadonlyMap<string, Pin>;
}

interface DeadEnd<Entry> {
  readonly problem: Problem<Entry>;
  /** Only another version of one of these can help, so the search jumps back over every other choice. */
  readonly culprits: ReadonlySet<string>;
  /** How many demands were met first. The attempt that got furthest explains a failure best. */
  readonly depth?: number;
}

type Outcome<Entry> = State<Entry> | DeadEnd<Entry>;

/** One wheel for each package that the entries need, sorted by name, or else why there is no such set. */
export async function resolveEntries<Entry extends PackageEntry>(
  entries: readonly Entry[],
  candidates: Candidates,
): Promise<Pin[] | Problem<Entry>> {
  let tries = 0;

  async function solve(state: State<Entry>): Promise<Outcome<Entry>> {
    const demand = state.demands[state.next];
    if (!demand) return state;
    const release = state.chosen.get(demand.name);
    try {
      const outcome = await (release ? meet(state, demand, release) : choose(state, demand));
      return "problem" in outcome ? { depth: state.next, ...outcome } : outcome;
    } catch (error) {
      return { problem: { kind: "unavailable", entry: demand.entry, message: messageOf(error) }, culprits: new Set() };
    }
  }

  async function choose(state: State<Entry>, demand: Demand<Entry>): Promise<Outcome<Entry>> {
    const { name } = demand;
    const demands = state.demands.filter((other) => other.name === name);
    const culprits = new Set(demands.flatMap(({ causes }) => causes));
    const ranges = demands.map(({ specifier }) => specifier);
    let furthest: DeadEnd<Entry> | undefined;
    const forDistribution = demands.some((other) => other.forDistribution);
    for await (const release of candidates.of(name, ranges, forDistribution)) {
      if (++tries > MAX_TRIES)
        return deadEnd(demand, `no answer after trying ${MAX_TRIES} releases; narrow the version ranges`, []);
      const outcome = await solve({ ...state, chosen: new Map(state.chosen).set(name, release) });
      if (!("culprits" in outcome) || !outcome.culprits.has(name)) return outcome;
      if ((outcome.depth ?? 0) > (furthest?.depth ?? -1)) furthest = outcome;
      for (const culprit of outcome.culprits) culprits.add(culprit);
    }
    if (furthest) return { ...furthest, culprits };
    return deadEnd(demand, `cannot meet ${shown(demands)}: ${await candidates.describe(name)}`, [...culprits]);
  }

  async function meet(state: State<Entry>, demand: Demand<Entry>, release: Release): Promise<Outcome<Entry>> {
    const { name, entry } = demand;
    const causes = [...demand.causes, name];
    const label = `${name} ${release.version}`;
    if (!allows(demand.specifier, release.version)) {
      candidates.noteLateRange(name, demand.specifier);
      const rivals = state.demands.filter((other) => other.name === name);
      return deadEnd(demand, `cannot meet ${shown(rivals)} together`, causes);
    }
    const earlier = state.pins.get(name);
    const { wheel, metadata } = await release.inspect(demand.extras);
    if (!fitsPython(metadata.requiresPython))
      return deadEnd(demand, `${label} needs Python ${metadata.requiresPython}, not ${PYTHON_VERSION}`, causes);
    // A dependency may name an extra that has since been dropped, which the user cannot mend.
    const unknown = demand.extras.find((extra) => !metadata.extras.includes(extra));
    if (unknown !== undefined && demand.causes.length === 0) {
      const { problem, culprits } = deadEnd(demand, `${label} has no extra "${unknown}"`, causes);
      return { problem: { ...problem, unknown: { name: unknown, known: metadata.extras } }, culprits };
    }

    const extras = demand.extras.filter((extra) => metadata.extras.includes(extra));
    const requires = new Set(earlier?.requires);
    const demands = [...state.demands];
    for (const text of metadata.requires.filter((other) => !requires.has(other))) {
      try {
        const requirement = parseRequirement(text, extras);
        if (!requirement) continue;
        requires.add(text);
        demands.push({ ...requirement, entry, causes, by: label, forDistribution: release.distributed });
      } catch (error) {
        return deadEnd(demand, `cannot use ${label}'s dependency "${text}": ${messageOf(error)}`, causes);
      }
    }
    const pin = compact<Pin>({
      ...wheel,
      extras: sortedIfAny(new Set([...(earlier?.extras ?? []), ...extras])),
      requires: sortedIfAny(requires),
    });
    return solve({ ...state, demands, next: state.next + 1, pins: new Map(state.pins).set(name, pin) });
  }

  // An earlier choice is the last to be given up, so pinned packages go first. A package that the distribution builds
  // on comes after those that may need its version there.
  const needed = new Set(entries.flatMap(({ requirement }) => compiledAgainst(requirement.name)));
  const order = ({ name }: Requirement): string => `${candidates.pins.has(name) ? 0 : needed.has(name) ? 2 : 1}${name}`;
  const demands = entries
    .map((entry): Demand<Entry> => ({ ...entry.requirement, entry, causes: [], by: "the spec" }))
    .sort((a, b) => compareText(order(a), order(b)));
  const outcome = await solve({ demands, next: 0, chosen: new Map(), pins: new Map() });
  return "problem" in outcome
    ? outcome.problem
    : [...outcome.pins.values()].sort((a, b) => compareText(a.name, b.name));
}

function deadEnd<Entry>({ entry }: Demand<Entry>, message: string, culprits: readonly string[]): DeadEnd<Entry> {
  return { problem: { kind: "unresolvable", entry, message }, culprits: new Set(culprits) };
}

/** A lock leaves out a list that is empty. */
function sortedIfAny(texts: ReadonlySet<string>): string[] | undefined {
  return texts.size > 0 ? [...texts].sort() : undefined;
}

function shown(demands: readonly Demand<unknown>[]): string {
  return demands.map((demand) => `${requirementText(demand)} (from ${demand.by})`).join(" and ");
}
