import { existsSync } from "node:fs";
import { basename, isAbsolute, join, posix, resolve } from "node:path";
import type { EnvValue, McpDeclaration } from "../../runtime/app/declaration.js";
import { findProjectDir } from "../../runtime/app/project-dir.js";
import { slashedPath } from "../../runtime/machine/host-path.js";
import { contains } from "../../runtime/sandbox/grants/mount-danger.js";
import { CommandError } from "../exit.js";
import { CODE_FOLDER } from "./contents.js";
import { dependenciesOf, findPackage, manifestOf } from "./npm-packages.js";
import type { ProjectData } from "./project-data.js";

const SCRIPT = /\.[cm]?[jt]s$/;
const IN_PACKAGE = /(?:^|\/)node_modules\/((?:@[^/]+\/)?[^/.][^/]*)\/(.+)$/;
const NPX_FLAGS: readonly EnvValue[] = ["-y", "--yes", "--no", "--no-install", "--"];

/** The programs that a bundle's MCP commands run. */
export interface Programs {
  /** The project's scripts, by the names that they are compiled to. */
  readonly scripts: Map<string, string>;
  /** Installed packages, by name and real folder. */
  readonly packages: Map<string, string>;
}

/** Adds what a server's command needs, and gives the server as the bundle declares it. */
export function bundleMcpServer(
  name: string,
  server: McpDeclaration,
  data: ProjectData,
  programs: Programs,
): McpDeclaration {
  if (!("command" in server)) return server;
  const user = `the MCP server "${name}"`;
  const cwd = resolve(data.dir, server.cwd);
  if (!contains(data.dir, cwd)) throw new CommandError(`${user} starts in a folder outside the project`);
  data.addFolder(cwd);

  const words = [server.command, ...(server.args ?? [])];
  const isNpx = server.command === "npx";
  const start = isNpx ? words.findIndex((word, index) => index > 0 && !NPX_FLAGS.includes(word)) : 0;
  const [program = "", ...rest] = words.slice(start);
  const runsScript = program === "node" || program === "tsx";
  const [main, ...args] = runsScript ? rest : [program, ...rest];
  const bundled = typeof main === "string" ? bundleProgram(main, cwd, programs) : undefined;
  if (bundled === undefined) {
    if (isNpx || runsScript || (/[\\/]/.test(server.command) && !isAbsolute(server.command))) {
      throw new CommandError(
        `${user} cannot be bundled: its command must run a script of the project's, a package that is installed in ` +
          "the project, or a program that the server has",
      );
    }
    data.notes.add(`${user} is not in the bundle: the server needs the program ${server.command}`);
  }
  for (const arg of args) {
    const isPath = typeof arg === "string" && arg !== "" && !isAbsolute(arg) && existsSync(resolve(cwd, arg));
    if (isPath) data.add(resolve(cwd, arg), user);
  }
  if (bundled === undefined) return server;
  return { ...server, command: "node", args: [slashedPath(cwd, join(data.dir, bundled)), ...args] };
}

/** The path in the bundle of a script, of a file in a package, or of a package's command. */
function bundleProgram(word: string, cwd: string, { scripts, packages }: Programs): string | undefined {
  const [, owner, file] = IN_PACKAGE.exec(word) ?? [];
  if (owner === undefined && SCRIPT.test(word) && existsSync(resolve(cwd, word))) {
    const name = `mcp-${scripts.size + 1}`;
    scripts.set(name, resolve(cwd, word));
    return `${CODE_FOLDER}/${name}.js`;
  }
  for (const name of owner === undefined ? projectPackages(cwd) : [owner]) {
    const folder = findPackage(name, cwd);
    const path = folder && (file ?? commandOf(name, folder, word.replace(/^.*node_modules\/\.bin\//, "")));
    if (!folder || !path) continue;
    packages.set(name, folder);
    return posix.join("node_modules", name, path);
  }
  return undefined;
}

function projectPackages(cwd: string): string[] {
  const dir = findProjectDir(cwd);
  if (dir === undefined) return [];
  const manifest = manifestOf(dir);
  return [...dependenciesOf(manifest), ...Object.keys(manifest.devDependencies ?? {})];
}

/** As in `npx`, a word names one of a package's commands, or the package with or without its version. */
function commandOf(name: string, folder: string, word: string): string | undefined {
  const { bin = {}, version } = manifestOf(folder);
  const commands = new Map(typeof bin === "string" ? [[basename(name), bin]] : Object.entries(bin));
  if (word !== name && word !== `${name}@${version}`) return commands.get(word);
  return commands.size === 1 ? [...commands.values()][0] : commands.get(basename(name));
}
