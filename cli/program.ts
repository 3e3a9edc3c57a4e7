// What the command and a bundle's server have in common: their options, and how they end.

import { type Command, CommanderError } from "commander";
import { isAdkError, messageOf } from "../runtime/core/error.js";
import { CommandError, EXIT, type ExitCode } from "./exit.js";
import { notice } from "./terminal/text.js";

export const STORE = [
  "--store <store>",
  "memory, a SQLite path or a postgres:// URL (default: .adk-gen/sessions.db)",
] as const;
export const SCRIPT = ["--script <file>", "replies that stand in for the model"] as const;
export const MODEL = ["--model <model>", "the model of every agent: provider/name, or a name from models"] as const;
export const LOCALS = ["--locals <file>", "the handlers' locals: a JSON file, or a module that exports them"] as const;

const TEMPORAL = "--temporal <address>";
const TASK_QUEUE = ["--task-queue <name>", "Temporal's task queue (default: adk-gen)"] as const;

export function repeated(value: string, earlier: string[] = []): string[] {
  return [...earlier, value];
}

export function withServingOptions(command: Command): Command {
  return command
    .option("--port <port>", "the port; 0 takes a free one", "8000")
    .option("--host <host>", "the address; any but loopback needs ADK_GEN_TOKEN", "127.0.0.1")
    .option(...STORE)
    .option(...SCRIPT)
    .option(...MODEL)
    .option(...LOCALS)
    .option("--allow-origin <origin>", "let another site's pages call the server; may be repeated", repeated)
    .option(TEMPORAL, "leave background runs to workers, through the Temporal at this host:port")
    .option(...TASK_QUEUE);
}

export function withWorkingOptions(command: Command): Command {
  return command
    .description("run the background runs that servers put on Temporal")
    .requiredOption(TEMPORAL, "Temporal's host:port")
    .requiredOption(STORE[0], "the servers' store: a postgres:// URL, or on one machine a SQLite path")
    .option("--slots <number>", "how many runs it has at once", "16")
    .option(...TASK_QUEUE)
    .option(...SCRIPT)
    .option(...MODEL)
    .option(...LOCALS);
}

/** Runs a program, reports what it throws, and ends the process with the code that it gives. */
export async function runProgram(run: () => Promise<ExitCode>): Promise<void> {
  // A reader that has seen enough, such as `head`, closes the pipe. Node 20 on Windows may call that EOF.
  process.stdout.on("error", (error: NodeJS.ErrnoException) => {
    if (error.code !== "EPIPE" && error.code !== "EOF") throw error;
  });
  // There is nowhere to report that stderr cannot be written.
  process.stderr.on("error", () => {});
  const exitCode = await run().catch(exitCodeOf);
  // A handler may hold a connection or a timer, which must not keep a finished command alive.
  process.stdout.write("", () => process.stderr.write("", () => process.exit(exitCode)));
}

function exitCodeOf(error: unknown): ExitCode {
  if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.usage;
  const isBug = error instanceof Error && !(error instanceof CommandError || isAdkError(error) || "syscall" in error);
  notice(`error: ${isBug ? error.stack : messageOf(error)}`);
  return error instanceof CommandError ? error.exitCode : EXIT.failed;
}
