/** The same work for every framework: an instant model calls one validated tool `steps` times, and then answers. */
export class Task {
  total = 0;
  #asked = 0;
  readonly #steps: number;

  constructor(steps: number) {
    this.#steps = steps;
  }

  /** The model's next call, or `undefined` when it is time to answer. */
  nextCall(): { id: string; args: { a: number; b: number } } | undefined {
    return this.#asked++ < this.#steps ? { id: `call_${this.#asked}`, args: { a: this.#asked, b: 1 } } : undefined;
  }

  add({ a, b }: { a: number; b: number }): { sum: number } {
    this.total += b;
    return { sum: a + b };
  }
}

/** Builds an agent once. The function that it returns runs a task in a new session, and gives the answer. */
export type Loop = () => (task: Task) => Promise<string | undefined>;

export const MAX_STEPS = 10_000;
export const DESCRIPTION = "Add two numbers.";
