import { describeDuration, describeSize } from "../values/units.js";
import type { CheckedGrants } from "./checked-grants.js";
import { CAPABILITIES } from "./engines/capabilities.js";
import type { HostDeclaration } from "./functions/host-declaration.js";
import type { MountAccess, SandboxMode } from "./grants.js";
import { LANGUAGES } from "./languages.js";
import { ARTIFACTS } from "./mount-paths.js";

const MODES: Readonly<Record<SandboxMode, string>> = {
  "one-shot": "Each call starts in a clean interpreter: no variable, import or file in /tmp is kept.",
  repl: "Variables, imports and files in /tmp persist between calls, through exceptions too.",
};

const ARTIFACT_RULES: Readonly<Record<MountAccess, string>> = {
  "read-only": `${ARTIFACTS} holds this conversation's files, the user's attachments among them.`,
  "read-write":
    `${ARTIFACTS} holds this conversation's files, the user's attachments among them. Each file that you write there ` +
    "is given to the user and kept, even if you delete it in a later call, and you are shown the images. A matplotlib " +
    "figure that you show or leave open is saved there too.",
};

/** What a model is told about a sandbox. It names environment variables, and never shows a value or a host path. */
export function describeSandbox(
  mode: SandboxMode,
  grants: CheckedGrants,
  functions: readonly HostDeclaration[],
): string {
  const { mounts, artifacts, env, clock, packages, limits } = grants;
  const { runs, lacks } = CAPABILITIES[grants.engine];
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
  const lines = [
    `Runs ${runs}. ${MODES[mode]}`,
    "The value of the last expression is returned as JSON in `output`, and what is printed in `stdout`. " +
      "Top-level `await` works.",
    "",
    `- Files: ${folders.join(", ")}. No other files can be reached.`,
    ...(artifacts ? [`- ${ARTIFACT_RULES[artifacts]}`] : []),
    `- Environment variables: ${Object.keys(env).join(", ") || "none"}.`,
    `- Clock: ${clock ? "available, in UTC" : "none; asking for the current date or time raises OSError"}.`,
    ...(packages.length > 0 ? [`- Packages: ${describePackages(packages)}.`] : []),
    `- There is no ${lacks}, and packages cannot be installed.`,
    `- Limits: ${bounds.join("; ")}.`,
  ];
  if (functions.length > 0) {
    lines.push(
      "",
      "These functions are already defined. Call them without `import` or `await`. They raise TypeError for bad " +
        "arguments and HostFunctionError when they fail. The types are for reference: values are plain dicts and lists.",
      "```python",
      LANGUAGES.python.stubs(functions).definitions.join("\n\n"),
      "```",
    );
  }
  return lines.join("\n");
}

/** A native lock may hold several versions of a package, of which the machine's Python decides one. */
function describePackages(packages: CheckedGrants["packages"]): string {
  const versions = new Map<string, string>();
  for (const { name, version } of packages) versions.set(name, versions.has(name) ? name : `${name} ${version}`);
  return [...versions.values()].join(", ");
}
