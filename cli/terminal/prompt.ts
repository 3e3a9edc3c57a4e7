import { createInterface, type Interface } from "node:readline";

/** Lines from a person or a pipe. Unlike `question`, it loses none that arrive while the program is busy. */
export class Prompt {
  readonly #lines: AsyncIterator<string>;
  readonly #readline: Interface;

  /** With a terminal, readline takes Ctrl-C for itself, so it is passed on as the signal. */
  constructor() {
    this.#readline = createInterface({
      input: process.stdin,
      output: process.stdin.isTTY ? process.stderr : undefined,
      crlfDelay: Infinity,
    });
    this.#readline.on("SIGINT", () => process.emit("SIGINT") || this.close());
    this.#lines = this.#readline[Symbol.asyncIterator]();
  }

  /** `undefined` once the input ends. */
  async ask(label: string): Promise<string | undefined> {
    if (process.stdin.isTTY && !this.#closed) {
      this.#readline.setPrompt(label);
      this.#readline.prompt();
    }
    const { done, value } = await this.#lines.next();
    return done ? undefined : value.replace(/^\ufeff/, "");
  }

  close(): void {
    this.#readline.close();
  }

  get #closed(): boolean {
    return Reflect.get(this.#readline, "closed") === true;
  }
}

/** Runs `work` with a signal that Ctrl-C or a request to terminate aborts. */
export async function interruptible<T>(work: (signal: AbortSignal) => Promise<T>): Promise<T> {
  const controller = new AbortController();
  const abort = (signal = "SIGINT"): void => controller.abort(signal);
  process.once("SIGINT", abort).once("SIGTERM", abort);
  try {
    return await work(controller.signal);
  } finally {
    process.off("SIGINT", abort).off("SIGTERM", abort);
  }
}
