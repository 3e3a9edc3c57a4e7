import { type SpawnSyncOptions, spawn, spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { onTestFinished } from "vitest";
import { realPath } from "../../runtime/machine/host-path.js";
import { packageFile } from "../../runtime/machine/package-file.js";
import { ON_WINDOWS } from "./systems.js";

export const CLI = packageFile("dist/cli.js");

export const STRICT_TSCONFIG = JSON.stringify({
  compilerOptions: {
    strict: true,
    noUncheckedIndexedAccess: true,
    exactOptionalPropertyTypes: true,
    verbatimModuleSyntax: true,
    module: "nodenext",
    target: "es2023",
    lib: ["es2023", "esnext.disposable"],
    types: ["node"],
    noEmit: true,
  },
});

/** A folder that is removed when the test ends. */
export function scratchDir() {
  const dir = realPath(mkdtempSync(join(tmpdir(), "adk-gen-")));
  onTestFinished(() => rmSync(dir, { recursive: true, force: true, maxRetries: 3 }));
  return dir;
}

/** A user's project, in which `adk-gen` is the built package. */
export function scratchProject(files: Record<string, string | Uint8Array> = {}) {
  const project = new Folder(scratchDir());
  project.write({ "package.json": '{ "type": "module" }', "tsconfig.json": STRICT_TSCONFIG, ...files });
  mkdirSync(project.path("node_modules"));
  symlinkSync(packageFile("."), project.path("node_modules/adk-gen"));
  symlinkSync(packageFile("node_modules/@types"), project.path("node_modules/@types"));
  return project;
}

export class Folder {
  constructor(
    readonly dir: string,
    readonly cli = CLI,
  ) {}

  path(file: string) {
    return join(this.dir, file);
  }

  write(files: Record<string, string | Uint8Array>) {
    for (const [file, text] of Object.entries(files)) {
      mkdirSync(dirname(this.path(file)), { recursive: true });
      writeFileSync(this.path(file), text);
    }
  }

  read(file: string) {
    return readFileSync(this.path(file), "utf8");
  }

  has(file: string) {
    return existsSync(this.path(file));
  }

  edit(file: string, from: string, to: string) {
    if (!this.read(file).includes(from)) throw new Error(`${file} does not hold ${from}`);
    this.write({ [file]: this.read(file).replaceAll(from, to) });
  }

  exec(command: string, args: string[], options: SpawnSyncOptions = {}) {
    // On Windows these two are batch files, which only a shell can run.
    const shell = ON_WINDOWS && ["npm", "npx"].includes(command);
    const line = shell ? [command, ...args.map((arg) => `"${arg}"`)].join(" ") : command;
    const { status, stdout, stderr } = spawnSync(line, shell ? [] : args, {
      shell,
      cwd: this.dir,
      timeout: 280_000,
      maxBuffer: 2 ** 28,
      ...options,
      env: { ...process.env, ...options.env },
      encoding: "utf8",
    });
    return { status, stdout, stderr };
  }

  adk(args: string[], options?: SpawnSyncOptions) {
    return this.exec(process.execPath, [this.cli, ...args], options);
  }

  /** Builds, and throws with the diagnostics when that fails. */
  build() {
    const { status, stderr } = this.adk(["build"]);
    if (status !== 0) throw new Error(stderr);
    return this;
  }

  tsc() {
    return this.exec(process.execPath, [packageFile("node_modules/typescript/bin/tsc"), "--pretty", "false"]);
  }

  /** Starts the command and leaves it running until the test ends. */
  start(args: string[], env: NodeJS.ProcessEnv = {}) {
    const child = spawn(process.execPath, [this.cli, ...args], { cwd: this.dir, env: { ...process.env, ...env } });
    const output = { stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"] as const) {
      child[stream].setEncoding("utf8").on("data", (text) => {
        output[stream] += text;
      });
    }
    const exited = new Promise<number | null>((resolve) => child.on("close", resolve));
    const stop = async () => {
      child.kill("SIGKILL");
      await exited;
    };
    onTestFinished(stop);
    return { child, output, exited, stop };
  }
}

export function jsonLines(text: string) {
  return text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}
