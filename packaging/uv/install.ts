import { existsSync } from "node:fs";
import { chmod, mkdir, readdir, realpath, stat, symlink, writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { AdkError } from "../../runtime/core/error.js";
import { cacheFolder } from "../install/cache-folder.js";
import { cacheFailure, sha256Of } from "../install/wheel-cache.js";
import { makeWholeFolder } from "../install/whole-folder.js";
import { isWellFormedRelease, type LockedRelease } from "../locked-wheel.js";
import { describeInterpreter, type Interpreter, ISOLATED } from "./interpreter.js";
import { stageWheel } from "./local-wheel.js";
import { type Outcome, runProgram } from "./run-program.js";
import { causeOf, runUv } from "./run-uv.js";

/**
 * Gives the real path of a folder in the cache that holds these releases, installed and byte-compiled for the
 * interpreter. The folder is whole or absent, and every user can read what it holds. No code of a package runs.
 * Only the first call needs uv and the network, and it shows its progress on stderr.
 */
export async function installReleases(
  releases: readonly LockedRelease[],
  python: string,
  signal: AbortSignal,
): Promise<string> {
  const malformed = releases.findIndex((release) => !isWellFormedRelease(release));
  if (malformed >= 0)
    throw new AdkError("config", `packages[${malformed}] needs a plain name, version and marker, and SHA-256 hashes`);
  const interpreter = await describeInterpreter(python, signal);
  const sites = join(cacheFolder(), "sites");
  const key = sha256Of(Buffer.from(JSON.stringify([interpreter, releases.map((one) => lineOf(one)).sort()])));
  const site = join(sites, key.slice(0, 32));
  if (existsSync(site)) return realpath(site);

  try {
    await mkdir(sites, { recursive: true });
    await makeWholeFolder(site, async (draft) => {
      if (releases.length > 0) await fillSite(releases, draft, { python, ...interpreter }, signal);
      await openToAll(draft);
    });
  } catch (error) {
    signal.throwIfAborted();
    throw cacheFailure(error);
  }
  return realpath(site);
}

async function fillSite(
  releases: readonly LockedRelease[],
  draft: string,
  { python, version, machine }: Interpreter & { readonly python: string },
  signal: AbortSignal,
): Promise<void> {
  const [cwd, site] = [dirname(draft), basename(draft)];
  const lines = [];
  for (const release of releases) lines.push(lineOf(release, release.path && (await stageWheel(release.path, cwd))));
  await writeFile(join(cwd, "locked.txt"), lines.join("\n"));

  const subject = `the sandbox's packages for Python ${version} on ${machine}`;
  const install = (source: readonly string[], onLine?: (line: string) => void): Promise<Outcome> => {
    const what = ["--requirements=locked.txt", "--require-hashes", "--no-deps", ...source];
    const where = [`--target=${site}`, `--cache-dir=${join(cacheFolder(), "uv")}`, "--link-mode=hardlink"];
    return runUv(["install", ...what, ...where, `--python=${python}`, "--no-python-downloads"], {
      cwd,
      signal,
      onLine,
    });
  };
  report(`adk-gen: installing ${subject}, once`);
  // A bundle carries the wheels of one Python and one processor, and any other takes its own from the index.
  const links = await linkFolders(releases, cwd);
  const offline = links.length > 0 ? await install(["--no-index", ...links]) : undefined;
  const outcome = offline?.status === 0 ? offline : await install([], (line) => report(`  ${line.trim()}`));
  if (outcome.status !== 0) {
    const cause = causeOf(outcome).replaceAll(cwd, ".").replaceAll(cacheFolder(), "the cache");
    const carried = offline ? "the bundle's wheels do not fit, and " : "";
    throw new AdkError("io", `cannot install ${subject}: ${carried}${cause}`);
  }

  report("  Compiling to bytecode");
  // The folder never changes, and a copy of the cache need not keep its files' times. A file that does not compile, such
  // as a template or a test of a parser, gives the status 1, and fails only if it is imported.
  const compile = ["-m", "compileall", "-qq", "-f", "--invalidation-mode=unchecked-hash", site];
  const { status } = await runProgram(python, [...ISOLATED, ...compile], { cwd, env: process.env, signal });
  if (status !== 0 && status !== 1) throw new AdkError("io", `Python was stopped while it compiled ${subject}`);
  report(`adk-gen: installed ${subject}`);
}

/** The options that offer uv the releases' folders. It gets a link to each, as it would misread some characters in a path. */
async function linkFolders(releases: readonly LockedRelease[], cwd: string): Promise<string[]> {
  const folders = [...new Set(releases.flatMap(({ folder }) => folder ?? []))];
  await Promise.all(folders.map((folder, index) => symlink(resolve(folder), join(cwd, `wheels-${index}`))));
  return folders.map((_, index) => `--find-links=wheels-${index}`);
}

/** A line of a requirements file. `staged` is where uv finds a local wheel. */
function lineOf({ name, version, marker, hashes }: LockedRelease, staged?: string): string {
  const options = hashes.map((hash) => `--hash=sha256:${hash}`);
  return [staged ?? `${name}==${version}`, ...(marker ? [";", marker] : []), ...options].join(" ");
}

function report(line: string): void {
  process.stderr.write(`${line}\n`);
}

/** The sandbox may run as another user, whatever this one's umask and a wheel's own modes are. */
async function openToAll(folder: string): Promise<void> {
  await chmod(folder, 0o755);
  const entries = await readdir(folder, { withFileTypes: true });
  await Promise.all(
    entries.map(async (entry) => {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) await openToAll(path);
      else if (entry.isFile()) await chmod(path, (await stat(path)).mode & 0o100 ? 0o755 : 0o644);
    }),
  );
}
