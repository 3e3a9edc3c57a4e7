import { createHash } from "node:crypto";
import type { HeldSession } from "../../core/context.js";
import { messageOf } from "../../core/error.js";
import type { CallFailure, Event } from "../../core/event.js";
import type { JsonObject } from "../../core/json.js";
import { type ImageStore, type SessionKey, sessionKeyText } from "../../core/store.js";
import type { CheckedGrants } from "../checked-grants.js";
import { partsOf, sandboxBuild } from "../engines/pyodide/base-parts.js";
import { GUEST_PROTOCOL } from "../engines/pyodide/protocol.js";
import { keepBase } from "../engines/pyodide/stored-bases.js";
import type { Session, SessionSource } from "../session.js";
import { type Compatibility, decodeSnapshot, encodeSnapshot, type SavedSnapshot } from "./stored-image.js";

/** Keeps a REPL session in step with its store: it loads before a turn's first call, and saves when the turn ends. */
export class ImageKeeper {
  readonly #name: string;
  readonly #policy: CheckedGrants;
  readonly #session: Session;
  readonly #key: SessionKey;
  readonly #images: ImageStore;
  #grants: string | undefined;
  /** What the store held when this process last had the session. */
  #saved: SavedSnapshot | undefined;
  #turn: { readonly held: HeldSession; loaded: boolean } | undefined;

  constructor(name: string, policy: CheckedGrants, session: Session, key: SessionKey, { images }: HeldSession) {
    this.#name = name;
    this.#policy = policy;
    this.#session = session;
    this.#key = key;
    this.#images = images;
  }

  /** Whether the session may hold something that is not saved yet. */
  get inTurn(): boolean {
    return this.#turn !== undefined;
  }

  /** Takes a call of this turn. `onSaved` runs once the turn has ended. */
  join(held: HeldSession, onSaved: () => void): SessionSource {
    const turn = this.#turn?.held === held ? this.#turn : { held, loaded: false };
    this.#turn = turn;
    held.atEnd(this, async () => {
      await this.#session.idle();
      // The turn's events are committed, so it stands. The next result tells the model what was lost.
      if (turn.loaded) await this.#save(held).catch((error: unknown) => this.#warn(error));
      this.#turn = undefined;
      onSaved();
    });
    const load = async (): Promise<void> => {
      if (!turn.loaded) await this.#load(held);
      turn.loaded = true;
    };
    return { load, bases: held.bases };
  }

  /** Frees the image's memory. A durable store still has it. */
  evict(): void {
    this.#saved = this.#session.image = undefined;
    if (!this.#images.drop) return;
    this.#images.drop(this.#name);
    this.#session.lose("evicted");
  }

  async #load({ images, events }: HeldSession): Promise<void> {
    const session = this.#session;
    const stored = await images.load(this.#name, this.#saved?.version);
    const found =
      stored === "known"
        ? this.#saved
        : stored && decodeSnapshot(stored, this.#compatibility(), this.#policy.limits.memoryBytes);
    this.#saved = typeof found === "object" ? found : undefined;
    if (typeof found === "string") return session.lose(found);
    if (!found && session.loss === "evicted") return;
    session.image = found?.image;
    session.loss = found?.loss;
    if (!hasRunSince(events, found?.logLength ?? 0, this.#name)) return;
    session.loss ??= !found && this.#images.drop ? "evicted" : "unsaved";
  }

  async #save({ images, bases, events }: HeldSession): Promise<void> {
    const { image, loss } = this.#session;
    const before = this.#saved;
    // If the save fails, what the store holds is not known.
    this.#saved = undefined;
    if (image && bases) {
      // The store keeps the bases of the image that it has.
      const isNew = (hash: string): boolean => image.bases.includes(hash) && !before?.image?.bases.includes(hash);
      for (const part of partsOf(await this.#session.ownBase())) if (isNew(part.hash)) await keepBase(bases, part);
    }
    const snapshot = { image, loss, logLength: events.length };
    const { saved, stored, keptLayers } = encodeSnapshot(snapshot, this.#compatibility(), before);
    await images.save(this.#name, stored, keptLayers);
    this.#saved = saved;
  }

  #compatibility(): Compatibility {
    this.#grants ??= hashGrants(this.#policy, this.#key);
    return { protocol: GUEST_PROTOCOL, pyodide: sandboxBuild().pyodide, grants: this.#grants };
  }

  #warn(error: unknown): void {
    process.emitWarning(`the variables of sandbox ${this.#name} could not be saved: ${messageOf(error)}`);
  }
}

/** Neither order, limits nor host paths count. The session's key is the salt, since a variable may hold a secret. */
function hashGrants({ mounts, env, clock, functions, packages }: CheckedGrants, key: SessionKey): string {
  const lists = [
    mounts.map(({ path, access, perSession }) => [path, access, perSession]),
    Object.entries(env),
    functions.map(({ name }) => name),
    packages.map(({ sha256 }) => sha256),
  ].map((list) => list.map((item) => JSON.stringify(item)).sort());
  return createHash("sha256")
    .update(JSON.stringify([sessionKeyText(key), clock, lists]))
    .digest("hex");
}

/** Only results count: a call that has none is a sibling of the one that asks, or waits for approval. */
function hasRunSince(events: readonly Event[], start: number, name: string): boolean {
  for (let index = events.length - 1; index >= start; index--) {
    const { content, actions } = events[index] as Event;
    for (const { functionResponse: result } of content?.parts ?? []) {
      if (result?.name === name && mayHaveSetVariables(result.response, actions.failedCalls?.[result.id])) return true;
    }
  }
  return false;
}

/** A call that timed out or was cancelled was rolled back, and one that was rejected, denied or blocked never ran. */
function mayHaveSetVariables({ status }: JsonObject, failure: CallFailure | undefined): boolean {
  return status === "success" || status === "failed" || failure === "lost";
}
