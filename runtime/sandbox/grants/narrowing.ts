import { statSync } from "node:fs";
import { join } from "node:path";
import { AdkError } from "../../core/error.js";
import { realPath } from "../../machine/host-path.js";
import { getOwn } from "../../values/json.js";
import { CAPABILITIES } from "../engines/capabilities.js";
import type { CheckedGrants } from "./checked-grants.js";
import type { Grants, Mount, MountAccess, SandboxLimits } from "./grants.js";
import { limitProblem } from "./limits.js";
import { contains } from "./mount-danger.js";
import { isWithin, mountPathProblem } from "./mount-paths.js";

/** What one request may reach. It holds no host path and no value, so it can be logged or sent. */
export interface SandboxPolicy {
  /** A granted mount, or any subfolder of one. */
  readonly mounts: Readonly<Record<string, MountAccess>>;
  readonly env: readonly string[];
  readonly clock: boolean;
  readonly functions: readonly string[];
  readonly limits: SandboxLimits;
}

/** A key that is left out stays as it was granted. */
export type RequestPolicy = Partial<Omit<SandboxPolicy, "limits">> & { readonly limits?: Partial<SandboxLimits> };

export function grantedPolicyOf({ mounts, env, clock, functions, limits }: CheckedGrants): SandboxPolicy {
  return {
    mounts: Object.fromEntries(mounts.map(({ path, access }) => [path, access])),
    env: Object.keys(env),
    clock,
    functions: functions.map(({ name }) => name),
    limits: { ...limits },
  };
}

/** The grants that a request leaves. Throws, naming every excess, when it asks for more than was granted. */
export function narrowGrants(granted: CheckedGrants, request: RequestPolicy): Grants {
  const whole = grantedPolicyOf(granted);
  const {
    mounts = whole.mounts,
    env = whole.env,
    clock = whole.clock,
    functions = whole.functions,
    limits = {},
    ...unknown
  } = request;
  const folders = Object.entries(mounts).map(([path, access]) => [path, narrowMount(granted, path, access)] as const);
  const excess = [
    ...Object.keys(unknown),
    ...folders.flatMap(([, mount]) => (typeof mount === "string" ? [mount] : [])),
    ...env.filter((name) => !whole.env.includes(name)).map((name) => `the variable ${name}`),
    ...(clock && !whole.clock ? ["the clock"] : []),
    ...functions.filter((name) => !whole.functions.includes(name)).map((name) => `the function ${name}`),
    ...Object.entries(limits).flatMap(([key, value]) => {
      const most = getOwn<number>({ ...whole.limits }, key);
      return most !== undefined && value <= most
        ? []
        : [`limits.${key} of ${value} (granted: ${most ?? "no such limit"})`];
    }),
  ];
  if (excess.length > 0)
    throw new AdkError("config", `the policy asks for more than was granted: ${excess.join("; ")}`);
  for (const [key, value] of Object.entries(limits)) {
    const problem = limitProblem(key, value, CAPABILITIES[granted.engine]);
    if (problem) throw new AdkError("config", `the policy's ${problem}`);
  }
  if (!clock && !CAPABILITIES[granted.engine].withholdsClock)
    throw new AdkError("config", `the policy cannot take the clock from the ${granted.engine} engine`);
  return {
    engine: granted.engine,
    mounts: Object.fromEntries(
      folders
        .toSorted(([a], [b]) => (a < b ? -1 : 1))
        .flatMap(([path, mount]) => (typeof mount === "string" ? [] : [[path, mount]])),
    ),
    env: Object.fromEntries(Object.entries(granted.env).filter(([name]) => env.includes(name))),
    clock: Boolean(clock),
    functions: granted.functions.filter(({ name }) => functions.includes(name)),
    packages: granted.packages,
    limits: { ...whole.limits, ...limits },
  };
}

/** The narrowed mount or, when the request exceeds the grants, the words for what it asked. */
function narrowMount({ mounts }: CheckedGrants, path: string, access: MountAccess): Mount | string {
  const holders = mountPathProblem(path) ? [] : mounts.filter((mount) => isWithin(mount.path, path));
  const [holder] = holders.toSorted((a, b) => b.path.length - a.path.length);
  if (!holder) return `the folder ${path}`;
  if (access !== "read-only" && access !== holder.access) return `${access} access to ${path}`;
  const wanted = join(holder.root, path.slice(holder.path.length));
  const from = statSync(wanted, { throwIfNoEntry: false })?.isDirectory() ? realPath(wanted) : undefined;
  if (from === undefined || !contains(holder.root, from)) return `${path}, which is no folder inside ${holder.path}`;
  return { from, access, shared: true };
}
