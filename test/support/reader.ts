import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { EXIT } from "../../cli/exit.js";
import { packageFile } from "../../runtime/machine/package-file.js";
import { read, type Sample } from "./manual.js";
import { Folder, scratchDir } from "./scratch.js";
import { freePort } from "./server-process.js";

export const isServer = (prose: string) => /leave\s+it\s+running/.test(prose);

/**
 * Does what a guide tells its reader to do, with the guide's own text:
 * - It saves a sample that names its path, in its first line or in the sentence before it.
 * - It runs an `sh` sample, and leaves it running if the prose says so, until later prose says Ctrl-C.
 * - It finds a `text` sample in what the last command printed, where `…` stands for anything.
 *
 * Only the ports differ, since those of the page may be taken.
 */
export class Reader {
  private readonly ports = new Map<string, number>();
  private readonly servers: Command[] = [];
  /** The `export` lines so far, which a terminal would remember. */
  private terminal = "";
  private last: Command | undefined;
  private callId = "";

  constructor(
    public folder: Folder,
    private readonly env: NodeJS.ProcessEnv = {},
  ) {}

  /** Puts a free port in place of each that the guides use. */
  async withPorts(text: string) {
    const port = /\b(?:3000|4010|8000)\b/g;
    for (const written of text.match(port) ?? [])
      this.ports.set(written, this.ports.get(written) ?? (await freePort()));
    return text.replace(port, (written) => String(this.ports.get(written)));
  }

  async follow(samples: Sample[]) {
    for (const [index, { prose, language, ...sample }] of samples.entries()) {
      const code = await this.withPorts(sample.code);
      if (prose.includes("Ctrl-C")) await this.servers.pop().stop();
      if (language === "sh" && isServer(prose)) this.servers.push(this.start(code));
      else if (language === "sh") await this.run(code, samples[index + 1]?.code.includes("waits for approval"));
      else if (language === "text") await this.find(code);
      else this.save(prose, code);
    }
  }

  private save(prose: string, code: string) {
    const [, file, isContinued] =
      /^(?:#|\/\/) ([\w./-]+)(, continued)?\n/.exec(code) ?? /Save this as `(\S+)`:\s*$/.exec(prose) ?? [];
    if (!file) throw new Error(`this sample names no path:\n${code}`);
    this.folder.write({ [file]: (isContinued ? this.folder.read(file) : "") + code });
  }

  private start(code: string) {
    this.last = new Command(this.terminal + code.replace("CALL_ID", this.callId), this.folder.dir, this.env);
    return this.last;
  }

  protected async run(code: string, pauses: boolean) {
    const status = await this.start(code).exited;
    expect(status, `${code}\n${this.last.printed}`).toBe(pauses ? EXIT.paused : EXIT.done);
    this.callId = /--approve (\S+)/.exec(this.last.printed)?.[1] ?? this.callId;
    this.terminal += code.match(/^export .*\n/gm)?.join("") ?? "";
    this.folder = new Folder(join(this.folder.dir, /^cd (\S+)$/m.exec(code)?.[1] ?? "."));
  }

  private async find(text: string) {
    const pieces = text.split("…").map((piece) => piece.trim().replace(/[$()*+.?[\\\]^{|}]/g, "\\$&"));
    const expected = new RegExp(pieces.join(".*"), "s");
    await vi.waitUntil(() => this.last.hasEnded || expected.test(this.last.printed), 100_000);
    expect(this.last.printed).toMatch(expected);
  }
}

/** A reader in a new project. Its packages are links to this checkout's, so that it needs no network. */
export class LinkedReader extends Reader {
  constructor(env: NodeJS.ProcessEnv = {}) {
    super(new Folder(join(scratchDir(), "my-agents")), { ...env, npm_config_offline: "true" });
    mkdirSync(this.folder.dir);
    expect(this.folder.adk(["init"]).status).toBe(0);
    const { dependencies, devDependencies } = JSON.parse(this.folder.read("package.json"));
    for (const name of Object.keys({ ...dependencies, ...devDependencies })) this.install(name);
  }

  protected override async run(code: string, pauses: boolean) {
    const installs = /^npm install (?:--save-dev )?(.*)\n/gm;
    for (const [, names] of code.matchAll(installs)) for (const name of names.split(" ")) this.install(name);
    await super.run(code.replace(installs, ""), pauses);
  }

  private install(name: string) {
    const source = name === "adk-gen" ? "." : `node_modules/${name}`;
    const { bin = {} } = JSON.parse(read(`${source}/package.json`));
    this.link(source, name);
    for (const [command, file] of Object.entries(typeof bin === "string" ? { [name]: bin } : bin))
      this.link(`${source}/${file}`, `.bin/${command}`);
  }

  private link(source: string, name: string) {
    const path = this.folder.path(`node_modules/${name}`);
    mkdirSync(dirname(path), { recursive: true });
    if (!existsSync(path)) symlinkSync(packageFile(source), path);
  }
}

/** Lines of shell, in a process group of their own that ends with the test. */
class Command {
  printed = "";
  hasEnded = false;
  readonly exited: Promise<number | null>;
  private readonly group: number;

  constructor(lines: string, cwd: string, env: NodeJS.ProcessEnv) {
    const child = spawn("bash", ["-ec", `exec 2>&1\n${lines}`], {
      cwd,
      env: { ...process.env, GEMINI_API_KEY: undefined, GOOGLE_API_KEY: undefined, ...env },
      stdio: ["ignore", "pipe", "ignore"],
      detached: true,
    });
    this.group = -child.pid;
    child.stdout.setEncoding("utf8").on("data", (text) => {
      this.printed += text;
    });
    this.exited = once(child, "close").then(([status]) => {
      this.hasEnded = true;
      return status;
    });
    onTestFinished(() => this.stop("SIGKILL"));
  }

  async stop(signal = "SIGINT") {
    if (!this.hasEnded) process.kill(this.group, signal);
    await this.exited;
  }
}
