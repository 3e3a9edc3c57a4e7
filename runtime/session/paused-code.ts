import { type Position, positionsBeneath } from "../core/position.js";
import type { ImageStore, StoredImage } from "../core/store.js";

const NO_IMAGE: StoredImage = { version: "none", bases: [], head: Uint8Array.of(0), layers: [] };

/** Where the session's image store keeps the code of this call while it waits. No sandbox can have such a name. */
export function slotOf(callId: string): string {
  return `paused call ${callId}`;
}

/** The calls of sandboxes whose code has paused, as one run knows them. */
export class PausedCode {
  /** The name of each one's sandbox, by the id of its call. */
  readonly #waiting = new Map<string, string>();
  /** The calls that have a slot, whether or not they still wait. */
  readonly #stored = new Set<string>();

  /** Takes the calls in this tree of positions, and no others, to be waiting. */
  standAt(position: Position | undefined): void {
    this.#waiting.clear();
    const unseen: [string, Position][] = position ? [["", position]] : [];
    for (const [id, seen] of unseen) {
      if (seen.kind === "code" && seen.hasRun) this.add(id, seen.sandbox);
      for (const entry of Object.entries(positionsBeneath(seen))) unseen.push(entry);
    }
  }

  add(callId: string, sandbox: string): void {
    this.#waiting.set(callId, sandbox);
    this.#stored.add(callId);
  }

  takeUp(callId: string): void {
    this.#waiting.delete(callId);
  }

  waitsIn(sandbox: string): boolean {
    return [...this.#waiting.values()].includes(sandbox);
  }

  /** Empties the slots of the calls that have a result. */
  async discardEnded(images: ImageStore, openCalls: ReadonlyMap<string, unknown>): Promise<void> {
    for (const callId of this.#stored) {
      if (openCalls.has(callId)) continue;
      if (images.drop) images.drop(slotOf(callId));
      else await images.save(slotOf(callId), NO_IMAGE, 0);
    }
  }
}
