import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { cacheFolder } from "../../packaging/install/wheel-cache.js";
import { AdkError } from "../core/error.js";
import { resolveLinks } from "../machine/host-path.js";
import type { Grants, Mount } from "../sandbox/grants.js";
import { mountDanger } from "../sandbox/mount-danger.js";
import { hostFolderProblem } from "../sandbox/mount-paths.js";
import { getOwn } from "../values/json.js";
import type { AppDeclaration, EnvValue, SandboxDeclaration } from "./declaration.js";
import { protectedPaths } from "./protected-paths.js";

/** How one deployment fills in a spec's grants. Nothing here can widen them. */
export interface HostOptions {
  /** Other host folders for the spec's mounts, keyed by the path that Python sees. */
  readonly mounts?: Readonly<Record<string, string>> | undefined;
  /** Values for `from_env` and API keys, looked up before the process's own variables. */
  readonly env?: Readonly<Record<string, string | undefined>> | undefined;
  /** For a program with one user: sessions use a read-write folder itself, not subfolders of their own. */
  readonly singleUser?: boolean | undefined;
}

export function checkMountOverrides({ name, sandboxes = {} }: AppDeclaration, { mounts = {} }: HostOptions): void {
  const unknown = Object.keys(mounts).find(
    (path) => !Object.values(sandboxes).some((sandbox) => getOwn(sandbox.mounts, path)),
  );
  if (unknown !== undefined)
    throw new AdkError("config", `the mounts option names ${unknown}, which no sandbox of "${name}" mounts`);
}

/** A declared sandbox's grants on this host. */
export function sandboxGrants(
  name: string,
  sandbox: SandboxDeclaration,
  { folders, sandboxes = {} }: AppDeclaration,
  projectDir: string,
  options: HostOptions,
): Grants {
  const guarded = protectedPaths(resolve(projectDir), folders, resolveLinks, {
    cache: cacheFolder(),
    sandboxes: Object.values(sandboxes),
  });
  const mounts = Object.entries(sandbox.mounts ?? {}).map(([path, mount]): [string, Mount] => {
    const override = getOwn(options.mounts, path);
    const problem = override && hostFolderProblem(override);
    if (problem) throw new AdkError("config", `the mount ${path} of "${name}": ${problem}`);
    const from = resolveLinks(resolve(projectDir, override ?? mount.from));
    // The sandbox's constructor runs the whole check, but does not know the project's folders.
    const danger = mountDanger(from, mount.access, guarded);
    if (danger) throw new AdkError("config", `the mount ${path} of "${name}" ${danger.reason}`);
    return [
      path,
      options.singleUser && mount.access === "read-write" ? { ...mount, from, shared: true } : { ...mount, from },
    ];
  });
  const env = Object.entries(sandbox.env ?? {}).map(([key, value]) => [
    key,
    resolveEnvValue(value, options, `the sandbox "${name}"`),
  ]);
  const packages = sandbox.packages?.map((wheel) =>
    wheel.path === undefined ? wheel : { ...wheel, path: resolve(projectDir, wheel.path) },
  );
  // A warm cache would hide a wheel that was not shipped, until the first call on another machine.
  const absent = packages?.find(({ path }) => path !== undefined && !existsSync(path));
  if (absent) throw new AdkError("config", `the wheel ${absent.path} of "${name}" does not exist`);
  return {
    mounts: Object.fromEntries(mounts),
    env: Object.fromEntries(env),
    clock: sandbox.clock,
    packages,
    limits: sandbox.limits,
  };
}

export function resolveEnvValue(value: EnvValue, { env }: HostOptions, user: string): string {
  if (typeof value === "string") return value;
  const found = getOwn(env, value.fromEnv) ?? getOwn(process.env, value.fromEnv) ?? value.default;
  if (found === undefined)
    throw new AdkError("config", `${user} needs the environment variable ${value.fromEnv}, which is not set`);
  return found;
}
