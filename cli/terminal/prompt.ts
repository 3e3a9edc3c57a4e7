import { createInterface, type Interface } from "node:readline";

/**
 * Reads lines from a person or a pipe. Unlike readline's `question`, it loses none that arrive while the program is
 * busy.
 */
export class Prompt {
  readonly #lines: AsyncIterator<string>;
  readonly #readline: Interface;
  /** Lines that were typed before a question, and so do not answer it. */
  readonly #setAside: string[] = [];
  #unread = 0;

  /** With a terminal, readline takes Ctrl-C for itself, so it is passed on as the signal. */
  constructor() {
    this.#readline = createInterface({
      input: process.stdin,
      output: process.stdin.isTTY ? process.stderr : undefined,
      crlfDelay: Infinity,
    });
    this.#readline.on("SIGINT", () => {
      const isHandled = process.emit("SIGINT");
      if (!isHandled) this.close();
    });
    this.#readline.on("line", () => this.#unread++);
    this.#lines = this.#readline[Symbol.asyncIterator]();
  }

  /** Returns the next line, or `undefined` once the input has ended. */
  async ask(label: string): Promise<string | undefined> {
    return this.#setAside.shift() ?? this.#read(label);
  }

  /** In a terminal, only a line entered after the question answers it. Earlier ones are kept for `ask`. */
  async askAfresh(label: string): Promise<string | undefined> {
    while (process.stdin.isTTY && this.#unread > 0) this.#setAside.push((await this.#next()) ?? "");
    return this.#read(label);
  }

  #read(label: string): Promise<string | undefined> {
    if (process.stdin.isTTY && !this.#closed) {
      this.#readline.setPrompt(label);
      this.#readline.prompt();
    }
    return this.#next();
  }

  async #next(): Promise<string | undefined> {
    const { done, value } = await this.#lines.next();
    this.#unread--;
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
