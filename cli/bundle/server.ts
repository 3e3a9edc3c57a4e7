// The program in a bundle's folder. It imports nothing that compiles a spec or TypeScript.

import { readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { Command } from "commander";
import { createAgent } from "../../runtime/app/assembly.js";
import type { AppDeclaration } from "../../runtime/app/declaration.js";
import { CommandError, EXIT, type ExitCode } from "../exit.js";
import { joinHandlers } from "../handlers.js";
import type { AppsOptions, LoadApps, ServedApp } from "../open-apps.js";
import { runProgram, withServingOptions, withWorkingOptions } from "../program.js";
import { readLocals } from "../read-locals.js";
import { serveApps } from "../serve-apps.js";
import { workForApps } from "../work-for-apps.js";
import { ROOT_FROM_CODE } from "./contents.js";
import { type BundleDescription, currentPlatform, DESCRIPTION_FILE, WORKFLOW_FILE } from "./description.js";

type HandlerImports = ReadonlyMap<string, () => Promise<{ default: object }>>;

export function serveBundle(entryUrl: string, imports: HandlerImports): Promise<void> {
  const projectDir = fileURLToPath(new URL(ROOT_FROM_CODE, entryUrl));
  return runProgram(async () => {
    const {
      apps,
      handlers: declarers,
      native,
    }: BundleDescription = JSON.parse(readFileSync(join(projectDir, DESCRIPTION_FILE), "utf8"));
    if (native && native.platform !== currentPlatform()) {
      throw new CommandError(
        `this bundle holds ${native.packages.join(", ")} for ${native.platform}, and cannot run on ` +
          `${currentPlatform()}; run "npm ci" and "adk-gen bundle" on that platform`,
      );
    }
    const load = async (app: AppDeclaration, index: number): Promise<ServedApp> => {
      const files = (declarers[index] ?? []).map(async ({ spec, names }) => ({
        names,
        exported: (await imports.get(spec)?.())?.default ?? {},
      }));
      const handlers = joinHandlers(await Promise.all(files));
      const declaration = withOwnNode(app);
      return { declaration, create: (model) => createAgent(declaration, { handlers, projectDir, model }) };
    };
    const loadApps =
      (options: AppsOptions): LoadApps =>
      async () => ({
        projectDir,
        apps: await Promise.all(apps.map(load)),
        locals: await readLocals(options.locals, importJavaScript),
      });
    let exitCode: ExitCode = EXIT.done;
    const program = withServingOptions(new Command("node server.js").exitOverride().enablePositionalOptions());
    program.action(async (options) => {
      exitCode = await serveApps(options, loadApps(options));
    });
    withWorkingOptions(program.command("worker")).action(async (options) => {
      exitCode = await workForApps(options, loadApps(options), () => readFile(join(projectDir, WORKFLOW_FILE), "utf8"));
    });
    program.hook("preSubcommand", () => {
      if (process.argv[2] !== "worker") throw new CommandError('a worker\'s options go after "worker"', EXIT.usage);
    });
    await program.parseAsync();
    return exitCode;
  });
}

function importJavaScript(path: string): Promise<Record<string, unknown>> {
  if (path.endsWith("ts"))
    throw new CommandError("a bundle cannot load TypeScript, so give --locals a JSON or JavaScript file", EXIT.usage);
  return import(pathToFileURL(path).href);
}

/** A bundled MCP server runs on this Node, which need not be on the `PATH`. */
function withOwnNode(app: AppDeclaration): AppDeclaration {
  const servers = Object.entries(app.mcp ?? {}).map(([name, server]) => [
    name,
    "command" in server && server.command === "node" ? { ...server, command: process.execPath } : server,
  ]);
  return { ...app, mcp: Object.fromEntries(servers) };
}
