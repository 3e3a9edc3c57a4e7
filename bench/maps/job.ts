/** Doubles each number, and gives the results in order. */
export type Job = (numbers: readonly number[]) => Promise<unknown>;

/** With a plain function for each item, and with a model that answers at once and gives the number as text. */
export type Jobs = Readonly<Record<"function" | "model", Job>>;

export const CONCURRENCY = 8;

export const INSTRUCTION = "Double the number.";

export function double(value: number): number {
  return 2 * value;
}

/** What the model replies to a message that ends in a number. */
export function replyTo(message: string): string {
  return String(double(Number(message.slice(message.lastIndexOf(" ") + 1))));
}
