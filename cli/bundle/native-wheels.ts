import { resolve } from "node:path";
import { fetchWheel } from "../../packaging/install/wheel-cache.js";
import { isRelease, type LockedRelease } from "../../packaging/locked-wheel.js";
import { holdsOn, MINORS, type NativeTarget, targetsText } from "../../packaging/requirements/native-targets.js";
import { localWheelCopy, RELEASE_COPIES } from "../../packaging/uv/carried-wheels.js";
import { describeInterpreter } from "../../packaging/uv/interpreter.js";
import { wheelFor } from "../../packaging/uv/target-wheel.js";
import type { SandboxDeclaration } from "../../runtime/app/declaration.js";
import type { Contents } from "./contents.js";

/** The Python of Debian 13. */
const DEFAULT_MINOR = 13;

/** What a bundle holds for its native sandboxes. */
export interface NativeWheels {
  /** The machine that they are for. */
  readonly target: NativeTarget;
  /** By paths from the carried folder. */
  readonly contents: Contents;
  /** What the user must know of the server. */
  readonly note: string;
}

/** Every local wheel, and the index's wheels for one target. Gives `undefined` when no sandbox is native. */
export async function nativeWheels(
  sandboxes: readonly SandboxDeclaration[],
  projectDir: string,
): Promise<NativeWheels | undefined> {
  if (!sandboxes.some(({ engine }) => engine === "native")) return undefined;
  const target = await ownTarget();
  const releases = sandboxes.flatMap(({ packages = [] }) => packages.filter(isRelease));
  const contents: Contents = new Map();
  for (const release of releases) {
    const { path, hashes, marker } = release;
    if (path !== undefined) {
      contents.set(localWheelCopy(path, hashes), { kind: "copy", from: resolve(projectDir, path) });
    } else if (holdsOn(target, marker)) {
      const wheel = await wheelFor(target, release);
      contents.set(`${RELEASE_COPIES}/${wheel.file}`, { kind: "copy", from: await fetchWheel(wheel) });
    }
  }
  return { target, contents, note: noteFor(target, releases) };
}

/** This machine's processor, and its Python if the engine could run on that. */
async function ownTarget(): Promise<NativeTarget> {
  const program = process.env.ADK_GEN_PYTHON || "python3";
  const python = process.platform === "linux" ? await describeInterpreter(program).catch(() => undefined) : undefined;
  const minor = MINORS.find((one) => python?.version.startsWith(`3.${one}.`)) ?? DEFAULT_MINOR;
  return { minor, machine: process.arch === "arm64" ? "aarch64" : "x86_64" };
}

function noteFor(target: NativeTarget, releases: readonly LockedRelease[]): string {
  if (releases.length === 0) return "a native sandbox needs Linux, bubblewrap and Python on the server";
  return (
    "a native sandbox needs Linux, bubblewrap, Python and uv on the server; " +
    `the bundle holds its wheels for ${targetsText([target])}, and any other downloads its own`
  );
}
