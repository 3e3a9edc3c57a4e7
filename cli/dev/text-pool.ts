/** A list in a pool: the id of its root, and how many levels of lists lie from there to its texts. */
export interface PooledList {
  readonly root: number;
  readonly depth: number;
}

const FAN_OUT = 16;
const PIECE_LENGTH = 1024;

/**
 * Holds each text once. A list is a tree of short lists that are texts too, so one which differs from an earlier list
 * in a few places, or goes on from it, adds only a few.
 */
export class TextPool {
  /** The length of all that it holds. */
  characters = 0;
  readonly #texts: string[] = [];
  readonly #ids = new Map<string, number>();

  add(text: string): number {
    let id = this.#ids.get(text);
    if (id === undefined) {
      id = this.#texts.push(text) - 1;
      this.#ids.set(text, id);
      this.characters += text.length;
    }
    return id;
  }

  addList(ids: readonly number[], depth = 1): PooledList {
    if (ids.length <= FAN_OUT) return { root: this.add(JSON.stringify(ids)), depth };
    const above = startsOf(ids, FAN_OUT).map((at) => this.add(JSON.stringify(ids.slice(at, at + FAN_OUT))));
    return this.addList(above, depth + 1);
  }

  /** Keeps a text as a list of pieces, since it may grow from one call to the next. */
  addPieces(text: string): PooledList {
    // A slice would keep the whole text alive, and a clone does not.
    const pieces = startsOf(text, PIECE_LENGTH).map((at) => structuredClone(text.slice(at, at + PIECE_LENGTH)));
    return this.addList(pieces.map((piece) => this.add(piece)));
  }

  read({ root, depth }: PooledList): string[] {
    const text = this.#texts[root] as string;
    if (depth === 0) return [text];
    return (JSON.parse(text) as number[]).flatMap((id) => this.read({ root: id, depth: depth - 1 }));
  }
}

function startsOf({ length }: ArrayLike<unknown>, step: number): number[] {
  return Array.from({ length: Math.ceil(length / step) }, (_, index) => index * step);
}
