import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { cacheFolder } from "../../packaging/install/cache-folder.js";
import { isRelease, isWheel, type LockedPackage } from "../../packaging/locked-wheel.js";
import { localWheelCopy, RELEASE_COPIES } from "../../packaging/uv/carried-wheels.js";
import { AdkError } from "../core/error.js";
import { carriedFile, wheelCopy } from "../machine/carried-files.js";
import { resolveLinks } from "../machine/host-path.js";
import { realCacheFolder } from "../machine/real-cache-folder.js";
import { readVariable } from "../models/provider-model.js";
import type { Grants, Mount } from "../sandbox/grants/grants.js";
import { mountDanger } from "../sandbox/grants/mount-danger.js";
import { hostFolderProblem } from "../sandbox/grants/mount-paths.js";
import { getOwn } from "../values/json.js";
import type { AppDeclaration, EnvValue, SandboxDeclaration } from "./declaration.js";
import { mountFolder } from "./mount-folder.js";
import { protectedPaths } from "./protected-paths.js";

/** How one deployment fills in a spec's grants. Nothing here can widen them. */
export interface HostOptions {
  /** Other host folders for the spec's mounts, keyed by the path that the code sees. */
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
  app: AppDeclaration,
  projectDir: string,
  options: HostOptions & { readonly projectDir?: string | undefined },
): Grants {
  const { folders, sandboxes = {} } = app;
  const project = { dir: projectDir, isChosen: options.projectDir !== undefined };
  const guarded = protectedPaths(resolve(projectDir), folders, resolveLinks, {
    cache: realCacheFolder(cacheFolder()),
    sandboxes: Object.values(sandboxes),
  });
  const mounts = Object.entries(sandbox.mounts ?? {}).map(([path, mount]): [string, Mount] => {
    const user = `the mount ${path} of "${name}"`;
    const override = getOwn(options.mounts, path);
    const problem = override && hostFolderProblem(override);
    if (problem) throw new AdkError("config", `${user}: ${problem}`);
    const from = resolveLinks(
      override === undefined ? mountFolder(mount, user, app, project) : resolve(projectDir, override),
    );
    // The sandbox's constructor runs the whole check, but does not know the project's folders.
    const danger = mountDanger(from, mount.access, guarded);
    if (danger) throw new AdkError("config", `${user} ${danger.reason}`);
    return [
      path,
      options.singleUser && mount.access === "read-write" ? { ...mount, from, shared: true } : { ...mount, from },
    ];
  });
  const env = Object.entries(sandbox.env ?? {}).map(([key, value]) => [
    key,
    resolveEnvValue(value, options, `the sandbox "${name}"`),
  ]);
  const packages = sandbox.packages?.map((locked) => located(locked, projectDir));
  // A warm cache would hide a wheel that was not shipped, until the first call on another machine.
  const absent = packages?.find(({ path }) => path !== undefined && !existsSync(path));
  if (absent) throw new AdkError("config", `the wheel ${absent.path} of "${name}" does not exist`);
  return {
    engine: sandbox.engine,
    mounts: Object.fromEntries(mounts),
    artifacts: sandbox.artifacts,
    env: Object.fromEntries(env),
    clock: sandbox.clock,
    packages,
    limits: sandbox.limits,
  };
}

/** Where a bundle keeps a package's one wheel, from the carried folder. A release from an index has no one wheel. */
export function carriedCopy(locked: LockedPackage): string | undefined {
  return isWheel(locked) ? wheelCopy(locked.sha256) : locked.path && localWheelCopy(locked.path, locked.hashes);
}

/** A package, with the places on this host where its wheels lie. A bundle's copies come first. */
function located(locked: LockedPackage, projectDir: string): LockedPackage {
  const copy = carriedCopy(locked);
  const path = (copy && carriedFile(copy)) ?? (locked.path && resolve(projectDir, locked.path));
  if (path !== undefined) return { ...locked, path };
  const folder = isRelease(locked) ? carriedFile(RELEASE_COPIES) : undefined;
  return folder === undefined ? locked : { ...locked, folder };
}

/** A sandbox or a command gets an empty variable as it is. */
export function resolveEnvValue(value: EnvValue, { env }: HostOptions, user: string): string {
  if (typeof value === "string") return value;
  const found = getOwn(env, value.fromEnv) ?? getOwn(process.env, value.fromEnv) ?? value.default;
  return found ?? refuseVariable(value.fromEnv, { env }, user);
}

/** For an address or a header. A blank variable counts as one that is not set, as it does for a model. */
export function resolveFilledValue(value: EnvValue, { env }: HostOptions, user: string): string {
  if (typeof value === "string") return value;
  return readVariable(value.fromEnv, { env }) ?? value.default ?? refuseVariable(value.fromEnv, { env }, user);
}

export function refuseVariable(variable: string, { env }: HostOptions, user: string): never {
  const state = (getOwn(env, variable) ?? getOwn(process.env, variable)) === undefined ? "not set" : "empty";
  throw new AdkError("config", `${user} needs the environment variable ${variable}, which is ${state}`);
}
