import { spawn } from "node:child_process";

export interface RunOptions {
  readonly cwd?: string | undefined;
  readonly env: NodeJS.ProcessEnv;
  readonly signal: AbortSignal | undefined;
  /** Receives each whole line of the program's stderr, as it is written. */
  readonly onLine?: ((line: string) => void) | undefined;
}

export interface Outcome {
  /** It is null when a signal ended the program. */
  readonly status: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

/** Runs a program without a shell. It settles only once the program has ended, so its files can then be removed. */
export async function runProgram(program: string, args: readonly string[], options: RunOptions): Promise<Outcome> {
  const { cwd, env, signal, onLine } = options;
  signal?.throwIfAborted();
  const child = spawn(program, args, { cwd, env, signal, killSignal: "SIGKILL", stdio: ["ignore", "pipe", "pipe"] });
  let [stdout, stderr, unfinished] = ["", "", ""];
  let failure: Error | undefined;
  child.on("error", (error) => (failure = error));
  child.stdout.setEncoding("utf8").on("data", (text: string) => (stdout += text));
  child.stderr.setEncoding("utf8").on("data", (text: string) => {
    stderr += text;
    const lines = (unfinished + text).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) onLine?.(line);
  });
  const status = await new Promise<number | null>((resolve) => child.on("close", resolve));
  signal?.throwIfAborted();
  if (failure) throw failure;
  return { status, stdout, stderr };
}
