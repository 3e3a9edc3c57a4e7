import { execFileSync, spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { REPOSITORY } from "./measure.js";

/** Installs a folder's `requirements.txt`. Returns where its programs are, or nothing on a machine without Python. */
export function installRequirements(folder: string): string | undefined {
  if (spawnSync("python3", ["--version"]).error) return undefined;
  const cwd = join(REPOSITORY, folder);
  const bin = join(cwd, ".venv/bin");
  if (!existsSync(join(bin, "pip"))) execFileSync("python3", ["-m", "venv", ".venv"], { cwd });
  execFileSync(join(bin, "pip"), ["install", "-q", "--disable-pip-version-check", "-r", "requirements.txt"], { cwd });
  return bin;
}
