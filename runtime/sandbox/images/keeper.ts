import type { HeldSession } from "../../core/context.js";
import { messageOf } from "../../core/error.js";
import type { ImageStore, SessionKey } from "../../core/store.js";
import type { SandboxSession, SessionSource } from "../sessions/sandbox-session.js";
import type { SandboxSetting } from "../sessions/setting.js";
import type { Checkpoint, Owner, TurnEnd } from "./checkpoint.js";
import type { Loss } from "./image.js";
import { ImageSlot } from "./image-slot.js";
import { ownerOf } from "./owner.js";
import { sizeOf } from "./pieces.js";
import { startFrom } from "./turn-ends.js";

/** The agents for whom each slot is taken in a turn. A slot that was empty shows no owner until the turn ends. */
const claims = new WeakMap<HeldSession, Map<string, ReadonlySet<string>>>();

interface Turn {
  readonly held: HeldSession;
  loaded: boolean;
  /** The REPL from before this run. */
  earlier?: TurnEnd | undefined;
}

/**
 * Keeps a REPL session in step with its store: it loads before a turn's first call, and saves when the turn ends. In a
 * durable run it also saves after each call, while the model thinks.
 */
export class ImageKeeper {
  readonly #setting: SandboxSetting;
  readonly #session: SandboxSession;
  readonly #key: SessionKey;
  readonly #images: ImageStore;
  #slot: ImageSlot;
  #grants: string | undefined;
  #turn: Turn | undefined;

  constructor(setting: SandboxSetting, session: SandboxSession, key: SessionKey, { images }: HeldSession) {
    this.#setting = setting;
    this.#session = session;
    this.#key = key;
    this.#images = images;
    this.#slot = new ImageSlot(setting.name, key);
  }

  /** Whether the session may hold something that is not saved yet. */
  get inTurn(): boolean {
    return this.#turn !== undefined;
  }

  /** What `evict` would free without losing anything. */
  get reloadableBytes(): number {
    return this.#images.drop ? 0 : sizeOf(this.#slot.checkpoint?.pieces ?? []);
  }

  /** Takes a call of this turn. `onSaved` runs once the turn has ended. */
  join(held: HeldSession, callId: string, onSaved: () => void): SessionSource {
    const turn: Turn = this.#turn?.held === held ? this.#turn : { held, loaded: false };
    this.#turn = turn;
    // A store in memory does not outlive a crash.
    if (!this.#images.drop) held.afterResult(callId, () => void this.#save(turn));
    held.atEnd(this, async () => {
      await this.#save(turn);
      this.#turn = undefined;
      onSaved();
    });
    return async () => {
      if (!turn.loaded) await this.#load(turn);
      turn.loaded = true;
    };
  }

  /** Frees the image. A durable store still has it. */
  evict(): void {
    this.#slot.checkpoint = this.#session.image = undefined;
    if (!this.#images.drop) return;
    this.#images.drop(this.#slot.name);
    this.#session.lose("evicted");
  }

  async #load(turn: Turn): Promise<void> {
    const { held } = turn;
    const session = this.#session;
    const found = await this.#findSlot(held);
    if (typeof found === "string") return session.lose(found);
    if (!found && session.loss === "evicted") return;
    const { end, earlier, isBehind, wasRewound } = startFrom(found, held, this.#setting);
    turn.earlier = earlier;
    session.image = end?.image;
    session.loss = end?.loss;
    if (!isBehind) return;
    if (wasRewound && !end) session.loss = "rewound";
    session.loss ??= !found && this.#images.drop ? "evicted" : "unsaved";
  }

  /** The first sandbox of a name that a session uses has the slot `NAME`, the second `NAME 2`, and so on. */
  async #findSlot(held: HeldSession): Promise<Checkpoint | Loss | undefined> {
    const { name, agents } = this.#setting;
    const taken = claims.get(held) ?? new Map<string, ReadonlySet<string>>();
    claims.set(held, taken);
    for (let number = 1; ; number++) {
      const found = await this.#slot.load(held.images, this.#owner(held));
      const claimants = taken.get(this.#slot.name) ?? agents;
      if (found !== "foreign" && [...claimants].some((agent) => agents.has(agent))) {
        taken.set(this.#slot.name, agents);
        return found;
      }
      this.#slot = new ImageSlot(`${name} ${number + 1}`, this.#key);
    }
  }

  /** If it fails, the turn stands, since its events are committed. The next result tells the model what was lost. */
  async #save(turn: Turn): Promise<void> {
    const session = this.#session;
    const store = async (): Promise<void> => {
      const { held, earlier, loaded } = turn;
      if (loaded) await this.#slot.save(held, this.#owner(held), { image: session.image, loss: session.loss, earlier });
    };
    await session.save(store).catch((error: unknown) => this.#warn(error));
  }

  #owner(held: HeldSession): Owner {
    const owner = ownerOf(this.#setting, this.#key, held, this.#grants);
    this.#grants = owner.grants;
    return owner;
  }

  #warn(error: unknown): void {
    process.emitWarning(`the variables of sandbox ${this.#setting.name} could not be saved: ${messageOf(error)}`);
  }
}
