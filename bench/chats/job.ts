/** The same work for every server: an instant model calls one validated tool, and then streams its answer. */
export const INSTRUCTION = "Add.";
export const DESCRIPTION = "Add two numbers.";
export const PATH = "/apps/adder/chat";

const PIECES = 20;

export interface Operands {
  readonly a: number;
  readonly b: number;
}

export function add({ a, b }: Operands): { sum: number } {
  return { sum: a + b };
}

/** The user's message is a number, to which the model adds one. */
export function operandsOf(message: string): Operands {
  return { a: Number(message), b: 1 };
}

export function answerPieces(sum: number): string[] {
  return Array.from({ length: PIECES }, (_, index) => (index === 0 ? `${sum}` : " and so on"));
}

/** Starts a server on this address. One that stores its chats uses SQLite if it is given a file. */
export type ChatServer = (host: string, port: number, file: string | undefined) => Promise<unknown>;
