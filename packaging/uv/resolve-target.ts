import { mkdtemp, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import type { LockedRelease } from "../locked-wheel.js";
import type { PackageEntry } from "../requirements/entry.js";
import { GLIBC_MINOR, holdsOn, loadsOn, type NativeTarget } from "../requirements/native-targets.js";
import { requirementText } from "../requirements/requirement.js";
import type { Problem } from "../resolver/problem.js";
import { causeOf, runUv } from "./run-uv.js";

/** What the resolutions of one sandbox share. */
export interface Request<Entry> {
  readonly entries: readonly Entry[];
  readonly earlier: readonly LockedRelease[];
  /** A scratch folder, in which uv runs. */
  readonly folder: string;
  /** Where each local wheel's copy lies, from `folder`. */
  readonly staged: ReadonlyMap<Entry, string>;
  readonly signal: AbortSignal | undefined;
}

export interface Resolution<Entry> {
  readonly target: NativeTarget;
  /** The entries that apply to the target. */
  readonly entries: readonly Entry[];
  /** The version of each package that comes from the index. */
  readonly versions: ReadonlyMap<string, string>;
  /** Each extra that was asked of a package without it, as `name[extra]`. */
  readonly unknownExtras: readonly string[];
}

export type Failure<Entry> = Problem<Entry> & { readonly target: NativeTarget };

/** Has uv resolve the entries for one target, with wheels alone, and with the earlier versions where they fit. */
export async function resolveTarget<Entry extends PackageEntry>(
  target: NativeTarget,
  { entries: all, earlier, folder, staged, signal }: Request<Entry>,
): Promise<Resolution<Entry> | Failure<Entry>> {
  const entries = all.filter((entry) => appliesTo(target, entry));
  const [first] = entries;
  const isGiven = (name: string): boolean => entries.some((entry) => entry.path && entry.requirement.name === name);
  const unloadable = all.find(({ path, requirement }) => path !== undefined && !isGiven(requirement.name));
  if (unloadable)
    return { target, kind: "unresolvable", entry: unloadable, message: `${unloadable.path} is for another platform` };
  if (!first) return { target, entries, versions: new Map(), unknownExtras: [] };

  const lines = entries.map((entry) => {
    const wheel = staged.get(entry);
    return requirementText(wheel ? { ...entry.requirement, specifier: ` @ ${wheel}` } : entry.requirement);
  });
  const pins = earlier.filter(({ marker, path }) => path === undefined && holdsOn(target, marker));
  const own = basename(await mkdtemp(join(folder, "target-")));
  await writeFile(join(folder, own, "wanted.txt"), lines.join("\n"));
  // uv prefers the versions that it finds in its output file.
  await writeFile(join(folder, own, "pins.txt"), pins.map(({ name, version }) => `${name}==${version}\n`).join(""));
  const outcome = await runUv(
    [
      "compile",
      `${own}/wanted.txt`,
      `--output-file=${own}/pins.txt`,
      `--python-version=3.${target.minor}`,
      `--python-platform=${target.machine}-manylinux_2_${GLIBC_MINOR}`,
      // uv wants an interpreter, though it has no say in the result. Asked for any, it need not fetch each target's.
      "--python=cpython",
      "--system",
      "--cache-dir=cache",
      "--no-header",
      "--no-annotate",
    ],
    { cwd: folder, signal },
  );
  if (outcome.status !== 0) {
    // uv takes a package that the index refuses to show for one that does not exist, and says so only in a hint.
    const refusal = /hint: (.*\b40[13] (Unauthorized|Forbidden).*)/.exec(outcome.stderr)?.[1];
    const [, conflict] = /^No solution found[^:]*: (.*)/.exec(causeOf(outcome)) ?? [];
    const message = refusal ?? conflict ?? causeOf(outcome);
    const kind = conflict && !refusal ? "unresolvable" : "unavailable";
    return { target, kind, entry: blamed(entries, conflict ?? message) ?? first, message };
  }

  const versions = new Map<string, string>();
  for (const line of outcome.stdout.split(/\r?\n/).filter((line) => /^\w/.test(line))) {
    const [, name = "", version] = /^([\w.-]+)(?:==(\S+))?/.exec(line) ?? [];
    if (version !== undefined) versions.set(name, version);
    else if (!isGiven(name)) {
      const message = `a wheel requires ${name} by its URL, which a lock cannot hold; list a local wheel of ${name}`;
      return { target, kind: "unresolvable", entry: entries.find(({ path }) => path) ?? first, message };
    }
  }
  const warnings = outcome.stderr.matchAll(/`([\w.-]+)[^`]*` does not have an extra named `([^`]+)`/g);
  return { target, entries, versions, unknownExtras: Array.from(warnings, ([, name, extra]) => `${name}[${extra}]`) };
}

export function appliesTo(target: NativeTarget, { marker, path }: PackageEntry): boolean {
  return holdsOn(target, marker) && (path === undefined || loadsOn(target, path));
}

/** The last of the entries that uv's conclusion names, or else of those that it names anywhere. */
function blamed<Entry extends PackageEntry>(entries: readonly Entry[], cause: string): Entry | undefined {
  const namedIn = (text: string): Entry | undefined => {
    const words = new Set(text.match(/[a-z\d]+(-[a-z\d]+)*/g));
    return entries.findLast(({ requirement }) => words.has(requirement.name));
  };
  return namedIn(/.*you require (.*?)(, we can conclude|$)/.exec(cause)?.[1] ?? "") ?? namedIn(cause);
}
