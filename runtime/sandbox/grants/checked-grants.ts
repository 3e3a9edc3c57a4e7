import { mkdirSync, statSync } from "node:fs";
import { AdkError, messageOf } from "../../core/error.js";
import type { JsonSchema } from "../../core/json-schema.js";
import { isAgent, isToolset, type ToolSource } from "../../core/tool.js";
import { validate } from "../../values/schema/validate.js";
import { CAPABILITIES, DEFAULT_ENGINE, type EngineName } from "../engines/capabilities.js";
import { type FunctionFacts, STEERING_TOOLS } from "./function-problems.js";
import { grantProblems } from "./grant-problems.js";
import type { Grants, LockedPackage, MountAccess, SandboxLimits } from "./grants.js";
import { protectedHostPaths, realPathOf } from "./host-protection.js";
import { AGENT_MS, completeLimits } from "./limits.js";
import { hostFolderProblem } from "./mount-paths.js";

export interface CheckedMount {
  readonly path: string;
  /** The host folder's real path. */
  readonly root: string;
  readonly access: MountAccess;
  readonly perSession: boolean;
}

/** Grants that have been checked and completed. Both the description and the enforcement read this one object. */
export interface CheckedGrants {
  readonly engine: EngineName;
  readonly mounts: readonly CheckedMount[];
  readonly artifacts: MountAccess | undefined;
  readonly env: Readonly<Record<string, string>>;
  readonly clock: boolean;
  readonly functions: readonly ToolSource[];
  readonly packages: readonly LockedPackage[];
  readonly limits: SandboxLimits;
}

/** What the spec's schema demands of a spec, for callers whom no compiler has checked. */
const SHAPE: JsonSchema = {
  type: "object",
  properties: {
    engine: { enum: Object.keys(CAPABILITIES) },
    mounts: {
      type: "object",
      additionalProperties: {
        type: "object",
        properties: {
          from: { type: "string", minLength: 1 },
          access: { enum: ["read-only", "read-write"] },
          shared: { type: "boolean" },
        },
        required: ["from"],
        additionalProperties: false,
      },
    },
    artifacts: { enum: ["read-only", "read-write"] },
    clock: { type: "boolean" },
  },
  additionalProperties: false,
};

/** Throws for grants that cannot be honoured. Only then does it make the read-write folders that are missing. */
export function checkGrants(name: string, grants: Grants): CheckedGrants {
  try {
    const { env, functions = [], packages = [], limits, ...others } = grants;
    const shaped = validate(SHAPE, others);
    if (!shaped.ok) throw new Error(shaped.problem);
    const resolved = Object.entries(grants.mounts ?? {}).map(([path, mount]) => {
      const problem = hostFolderProblem(mount.from);
      if (problem) throw new Error(`the mount ${path}: ${problem}`);
      return [path, { ...mount, from: realPathOf(mount.from) }] as const;
    });
    const mounts = Object.fromEntries(resolved);
    const guarded = protectedHostPaths(
      resolved.map(([, { from }]) => from),
      packages,
    );
    const facts = { ...grants, mounts, functions: functions.map(factsOf) };
    const [problem] = grantProblems(facts, guarded);
    if (problem) throw new Error(problem.message);
    const checked = completeGrants({ ...grants, mounts });
    checked.mounts.forEach(ensureFolder);
    return checked;
  } catch (error) {
    throw new AdkError("config", `sandbox ${name}: ${messageOf(error)}`, { cause: error });
  }
}

/** Fills in the defaults of grants that have passed the check, or are part of some that have. Each `from` is real. */
export function completeGrants(grants: Grants): CheckedGrants {
  const {
    engine = DEFAULT_ENGINE,
    mounts = {},
    artifacts,
    env,
    clock = false,
    functions = [],
    packages = [],
    limits,
  } = grants;
  return {
    engine,
    mounts: Object.entries(mounts).map(([path, { from, access = "read-only", shared }]) => ({
      path,
      root: from,
      access,
      perSession: access === "read-write" && !shared,
    })),
    artifacts,
    env: { ...env },
    clock,
    functions: [...functions],
    packages: structuredClone(packages),
    limits: completeLimits(limits, functions.flatMap(timesOf)),
  };
}

function timesOf(source: ToolSource): readonly { readonly timeoutMs?: number | undefined }[] {
  if (isToolset(source)) return [...(source.members ?? []), ...(source.agents ?? []).flatMap(timesOf)];
  return [isAgent(source) ? { timeoutMs: AGENT_MS } : source];
}

function factsOf(source: ToolSource): FunctionFacts {
  const known = { name: source.name, identity: source };
  if (isToolset(source)) {
    const { isNamespace, members = [], agents = [] } = source;
    const waitsFor = isNamespace ? members.find(({ needsApproval }) => needsApproval)?.name : undefined;
    return {
      ...known,
      kind: isNamespace ? "namespace" : "toolset",
      waitsFor,
      members: [...members, ...agents].map(factsOf),
    };
  }
  // The agents beneath an agent are not asked for, since a transfer may lead to one that is still being made.
  const tools = isAgent(source) ? (source.knownTools ?? []) : [source];
  const waitsFor = tools.find(({ needsApproval }) => needsApproval)?.name;
  if (!isAgent(source) && source.sandbox) return { ...known, kind: "sandbox" };
  return { ...known, kind: STEERING_TOOLS.has(source.name) ? "steering" : "function", waitsFor };
}

function ensureFolder({ path, root, access }: CheckedMount): void {
  const found = statSync(root, { throwIfNoEntry: false });
  if (found && !found.isDirectory()) throw new Error(`${root}, mounted at ${path}, is not a folder`);
  if (!found && access !== "read-write") throw new Error(`the folder ${root}, mounted at ${path}, does not exist`);
  if (!found) mkdirSync(root, { recursive: true });
}
