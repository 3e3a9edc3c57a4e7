import type { Language } from "../core/tool.js";
import { describeDuration, describeSize } from "../values/units.js";
import { CAPABILITIES } from "./engines/capabilities.js";
import { describeFunctions } from "./functions/description.js";
import type { HostDeclaration } from "./functions/host-declaration.js";
import type { CheckedGrants } from "./grants/checked-grants.js";
import type { MountAccess, SandboxMode } from "./grants/grants.js";
import { ARTIFACTS } from "./grants/mount-paths.js";

/** What is said differently of each language. */
interface Wording extends Readonly<Record<SandboxMode, string>> {
  readonly results: string;
  readonly files: string;
  readonly env: string;
  readonly noClock: string;
  /** What else is saved as an artifact. */
  readonly figures: string;
}

const WORDING: Readonly<Record<Language, Wording>> = {
  python: {
    "one-shot": "Each call starts in a clean interpreter: no variable, import or file in /tmp is kept.",
    repl: "Variables, imports and files in /tmp persist between calls, through exceptions too.",
    results: "The value of the last expression is returned as JSON in `output`, and what is printed in `stdout`.",
    files: "Files",
    env: "Environment variables",
    noClock: "asking for the current date or time raises OSError",
    figures: " A matplotlib figure that you show or leave open is saved there too.",
  },
  javascript: {
    "one-shot": "Each call starts in a clean interpreter: no variable or file in /tmp is kept.",
    repl: "Variables and files in /tmp persist between calls, through exceptions too. A `const` may be declared again.",
    results:
      "The value of the last expression, or of a top-level `return`, is returned as JSON in `output`. " +
      "`console` writes to `stdout` and `stderr`.",
    files: 'Files, through `await import("node:fs/promises")`',
    env: "Environment variables, in `process.env`",
    noClock: "`Date.now()` throws",
    figures: "",
  },
};

/** What a model is told about a sandbox. It names environment variables, and never shows a value or a host path. */
export function describeSandbox(
  mode: SandboxMode,
  grants: CheckedGrants,
  functions: readonly HostDeclaration[],
): string {
  const { mounts, artifacts, env, clock, packages, limits } = grants;
  const { language, runs, lacks } = CAPABILITIES[grants.engine];
  const wording = WORDING[language];
  const granted = artifacts ? [...mounts, { path: ARTIFACTS, access: artifacts }] : mounts;
  const folders = [
    ...granted.map(({ path, access }) => `${path} (${access})`),
    "/tmp (scratch, the working directory)",
  ];
  const writes = granted.some(({ access }) => access === "read-write");
  const bounds = [
    `${describeDuration(limits.timeoutMs)} for each call`,
    ...(functions.length > 0 ? [`${describeDuration(limits.deadlineMs)} with the functions that it waits for`] : []),
    `${describeSize(limits.memoryBytes)} of memory`,
    `${describeSize(limits.outputBytes)} for each of stdout, stderr and output`,
    ...(writes ? [`${describeSize(limits.diskBytes)} written to read-write folders`] : []),
  ];
  const text = [
    `Runs ${runs}. ${wording[mode]}`,
    `${wording.results} Top-level \`await\` works.`,
    "",
    `- ${wording.files}: ${folders.join(", ")}. No other files can be reached.`,
    ...(artifacts ? [`- ${describeArtifacts(artifacts, wording)}`] : []),
    `- ${wording.env}: ${Object.keys(env).join(", ") || "none"}.`,
    `- Clock: ${clock ? "available, in UTC" : `none; ${wording.noClock}`}.`,
    ...(packages.length > 0 ? [`- Packages: ${describePackages(packages)}.`] : []),
    `- There is no ${lacks}, and packages cannot be installed.`,
    `- Limits: ${bounds.join("; ")}.`,
  ].join("\n");
  if (functions.length === 0) return text;
  return `${text}\n\n${describeFunctions(functions, language, Buffer.byteLength(`${text}\n\n`))}`;
}

function describeArtifacts(access: MountAccess, { figures }: Wording): string {
  const holds = `${ARTIFACTS} holds this conversation's files, the user's attachments among them.`;
  if (access === "read-only") return holds;
  return (
    `${holds} Each file that you write there is given to the user and kept, even if you delete it in a later call, ` +
    `and you are shown the images.${figures}`
  );
}

/** A native lock may hold several versions of a package, of which the machine's Python decides one. */
function describePackages(packages: CheckedGrants["packages"]): string {
  const versions = new Map<string, string>();
  for (const { name, version } of packages) versions.set(name, versions.has(name) ? name : `${name} ${version}`);
  return [...versions.values()].join(", ");
}
