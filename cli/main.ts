#!/usr/bin/env node
import { Console } from "node:console";
import { Command, Option } from "commander";
import { realPath } from "../runtime/machine/host-path.js";
import { ownVersion } from "../runtime/machine/package-file.js";
import { cacheCompiledCode } from "./compile-cache.js";
import { EXIT, type ExitCode } from "./exit.js";
import {
  LOCALS,
  MODEL,
  repeated,
  runProgram,
  SCRIPT,
  STORE,
  withServingOptions,
  withWorkingOptions,
} from "./program.js";

// Each command is imported when it runs, so that none pays for another's dependencies.

const OUT = ["--out <folder>", "where the generated modules are (default: generated)"] as const;
const SPEC_FOLDER = ["--spec <folder>", "where the specs are", "spec"] as const;
const USER = ["--user <id>", "the user", "local"] as const;
const SCOPE = ["--scope <scope>", "hold only this scope; may be repeated (default: all)", repeated] as const;

let exitCode: ExitCode = EXIT.done;

const program = new Command("adk-gen")
  .description("Declare AI agents in YAML, get typed TypeScript, and run the model's code confined.")
  .version(ownVersion())
  .showSuggestionAfterError()
  .exitOverride()
  .hook("preAction", (_, command) => {
    // Windows keeps a junction, a short name or a lower-case drive in this path, and the project's are all real.
    process.chdir(realPath("."));
    // A program reads stdout under --json, so what a handler logs goes with the notices.
    if (command.opts().json) Object.assign(console, new Console(process.stderr));
    // `dev` loads the project's code under a new name after each edit, and every copy would be kept.
    if (command.name() !== "dev") cacheCompiledCode();
  });

program
  .command("init")
  .description("create a project that runs with no API key")
  .argument("[dir]", "the project's folder", ".")
  .action(async (dir) => {
    exitCode = await (await import("./commands/init.js")).init(dir);
  });

program
  .command("build")
  .description("check the specs, and generate their modules, stubs and grants pages")
  .option(...SPEC_FOLDER)
  .option("--out <folder>", "where the output goes", "generated")
  .option("--check", "write nothing, and fail on changed, missing or orphaned output")
  .option("--watch", "build again on every change")
  .option("--json", "print the diagnostics as JSON")
  .action(async (options) => {
    exitCode = await (await import("./commands/build.js")).build(options);
  });

program
  .command("run")
  .description("run one turn, or a chat when there is no message")
  .argument("<spec>", "the spec file")
  .argument("[message]", "what the user says")
  .option(...SCRIPT)
  .option("--attach <file>", "attach this file to the message; may be repeated", repeated)
  .option("--save <folder>", "write the artifacts that each turn makes to this folder")
  .option("--record <file>", "save the model's replies as a new script")
  .option(...MODEL)
  .option(...USER)
  .option("--session <id>", "the session to go on with (default: a new one)")
  .option("--state <json>", "state to set before the turn")
  .option(...LOCALS)
  .option(...SCOPE)
  .option(...STORE)
  .option("--approve <id>", "approve a paused call; may be repeated", repeated)
  .option("--deny <id>", "deny a paused call; may be repeated", repeated)
  .option("--json", "print each complete event as one line of JSON")
  .option(...OUT)
  .action(async (spec, message, options) => {
    exitCode = await (await import("./commands/run.js")).run(spec, message, options);
  });

program
  .command("test")
  .description("run the specs' tests")
  .argument("[specs...]", "the spec files (default: all)")
  .option("--name <text>", "run only the tests whose name holds this text")
  .option("--live", "use the real models, and ignore the scripts")
  .option(MODEL[0], `${MODEL[1]}; implies --live`)
  .option("--junit <file>", "also write the results as JUnit XML")
  .option("--timeout <seconds>", "how long one test may take", "60")
  .option(...LOCALS)
  .option(...SPEC_FOLDER)
  .option(...OUT)
  .action(async (specs, options) => {
    exitCode = await (await import("./commands/test.js")).test(specs, options);
  });

program
  .command("sandbox")
  .alias("python")
  .description("open a prompt in a sandbox's language, under its grants")
  .argument("<spec>", "the spec file")
  .argument("<sandbox>", "the sandbox's name")
  .option("--attach <file>", "put this file in /artifacts; may be repeated", repeated)
  .option("--save <folder>", "write the files that the code saves in /artifacts to this folder")
  .option("--json", "read one object of tool arguments from each line, and print one result for each")
  .option(...LOCALS)
  .option(...OUT)
  .action(async (spec, name, options) => {
    exitCode = await (await import("./commands/sandbox.js")).sandbox(spec, name, options);
  });

withServingOptions(program.command("serve"))
  .description("serve every spec over HTTP")
  .option(...SPEC_FOLDER)
  .option("--out <folder>", "where the generated modules are", "generated")
  .action(async (options) => {
    exitCode = await (await import("./commands/serve.js")).serve(options);
  });

withWorkingOptions(program.command("worker"))
  .option(...SPEC_FOLDER)
  .option("--out <folder>", "where the generated modules are", "generated")
  .action(async (options) => {
    exitCode = await (await import("./commands/worker.js")).worker(options);
  });

program
  .command("mcp")
  .description("serve one spec as an MCP tool, on stdin and stdout")
  .argument("<spec>", "the spec file")
  .option(...SCRIPT)
  .option(...MODEL)
  .option(...USER)
  .option(...LOCALS)
  .option(...SCOPE)
  .option(...STORE)
  .option(...OUT)
  .action(async (spec, options) => {
    exitCode = await (await import("./commands/mcp.js")).mcp(spec, options);
  });

program
  .command("bundle")
  .description("write a folder that serves every spec with Node alone")
  .option("--to <folder>", "the folder to write", "deploy")
  .addOption(new Option("--beside <output>", "only put what a bundler cannot carry beside its output").conflicts("to"))
  .option(...SPEC_FOLDER)
  .option("--out <folder>", "where the generated modules are", "generated")
  .action(async (options) => {
    exitCode = await (await import("./commands/bundle.js")).bundle(options);
  });

program
  .command("dev")
  .description("build on every change, and serve the API and the playground")
  .option("--port <port>", "the port on 127.0.0.1; 0 picks a free one", "8000")
  .option(...SCRIPT)
  .option(...MODEL)
  .option(...LOCALS)
  .option(...STORE)
  .option(...SPEC_FOLDER)
  .option("--out <folder>", "where the output goes", "generated")
  .action(async (options) => {
    exitCode = await (await import("./commands/dev.js")).dev(options);
  });

program
  .command("import")
  .description("convert a Google ADK Agent Config project into a spec and a handlers scaffold")
  .argument("<config>", "the project's root_agent.yaml")
  .option("--spec <folder>", "where the spec goes", "spec")
  .option("--out <folder>", "where the generated modules will be", "generated")
  .action(async (config, options) => {
    exitCode = (await import("./commands/import.js")).importConfig(config, options);
  });

await runProgram(async () => {
  await program.parseAsync();
  return exitCode;
});
