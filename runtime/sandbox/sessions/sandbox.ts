import type { HeldSession, ToolContext } from "../../core/context.js";
import { type SessionKey, sessionKeyText } from "../../core/store.js";
import { onAbort } from "../../values/on-abort.js";
import { openEngine } from "../engines/open-engine.js";
import { ImageKeeper } from "../images/keeper.js";
import { CLOSING } from "../results/outcome-result.js";
import { bareResult, type SandboxResult } from "../results/result.js";
import type { CodeRequest } from "./code-run.js";
import { SandboxSession } from "./sandbox-session.js";
import { claimOwnFolders, foldersOf } from "./session-folders.js";
import type { SandboxSetting } from "./setting.js";

/** How many sessions without variables are remembered, for their disk quota and to tell them what they lost. */
const REMEMBERED_SESSIONS = 10_000;
/** Images that a durable store can give back are held only up to this, in memory and in the swap file together. */
const RELOADABLE_BYTES = 2 ** 30;

interface Entry {
  readonly session: SandboxSession;
  /** This and the keeper are absent when no runner makes the calls. */
  readonly incarnation: string | undefined;
  readonly keeper: ImageKeeper | undefined;
}

/** The sessions that run under one set of grants. */
export class Sandbox {
  readonly #setting: SandboxSetting;
  /** The least recently used comes first, here and in `#holdingImages`. */
  readonly #sessions = new Map<string, Entry>();
  /** Each with the bytes of its image that a durable store can give back. */
  readonly #holdingImages = new Map<Entry, number>();
  readonly #running = new Map<AbortController, Promise<unknown>>();
  #reloadableBytes = 0;
  #closed = false;

  static async open(setting: Omit<SandboxSetting, "engine">): Promise<Sandbox> {
    return new Sandbox({ ...setting, engine: await openEngine(setting.grants) });
  }

  constructor(setting: SandboxSetting) {
    this.#setting = setting;
  }

  warm(): void {
    if (!this.#closed) this.#setting.engine.warm();
  }

  async forget(identity: SessionKey): Promise<void> {
    const key = sessionKeyText(identity);
    const entry = this.#sessions.get(key);
    this.#sessions.delete(key);
    if (entry) this.#letGo(entry);
    await entry?.session.close();
  }

  /** Rejects only when `ctx.signal` aborts. */
  async execute(request: CodeRequest, ctx: ToolContext): Promise<SandboxResult> {
    ctx.signal.throwIfAborted();
    const held = ctx.heldSession;
    if (held) this.#setting.agents.add(ctx.agentName);
    let entry: Entry;
    try {
      entry = this.#entryOf(ctx, held);
    } catch (error) {
      // The message would name a host path.
      const { code } = error as NodeJS.ErrnoException;
      return bareResult("failed", `The sandbox could not open the session's folder: ${code}\n`);
    }
    const source = held && entry.keeper?.join(held, ctx.functionCallId, () => this.#hold(entry));
    // `AbortSignal.any` would leave a trace of every call on a signal that lives long.
    const call = new AbortController();
    const stopWatching = onAbort(ctx.signal, () => call.abort(ctx.signal.reason));
    if (this.#closed) call.abort(CLOSING);
    const running = entry.session.execute(request, { ...ctx, signal: call.signal }, source);
    this.#running.set(call, running);
    try {
      return await running;
    } catch (error) {
      if (!this.#closed || ctx.signal.aborted) throw error;
      return bareResult("failed", `${CLOSING.message}\n`);
    } finally {
      stopWatching();
      this.#running.delete(call);
      this.#hold(entry);
    }
  }

  /** Stops the calls that are running, and drops every session. */
  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    for (const call of this.#running.keys()) call.abort(CLOSING);
    await Promise.allSettled(this.#running.values());
    await Promise.all([...this.#sessions.values()].map(({ session }) => session.close()));
    this.#sessions.clear();
    this.#holdingImages.clear();
    await this.#setting.engine.close();
  }

  #entryOf(identity: SessionKey, held: HeldSession | undefined): Entry {
    const key = sessionKeyText(identity);
    // Another replica may have deleted the session, and a new one taken its id.
    if (held && this.#sessions.get(key)?.incarnation !== held.incarnation) this.forget(identity).catch(() => {});
    const entry = this.#sessions.get(key) ?? this.#newEntry(identity, held);
    this.#sessions.delete(key);
    for (const [oldKey, old] of this.#sessions) {
      if (this.#sessions.size < this.#setting.grants.limits.sessions + REMEMBERED_SESSIONS) break;
      if (isInUse(old) || old.session.image) continue;
      this.#sessions.delete(oldKey);
      old.session.close().catch(() => {});
    }
    this.#sessions.set(key, entry);
    return entry;
  }

  #newEntry(identity: SessionKey, held: HeldSession | undefined): Entry {
    const setting = this.#setting;
    if (held) claimOwnFolders(setting, identity, held);
    const session = new SandboxSession(setting, foldersOf(setting.grants, identity, held));
    const keeper = held && setting.mode === "repl" ? new ImageKeeper(setting, session, identity, held) : undefined;
    return { session, incarnation: held?.incarnation, keeper };
  }

  /** Counts the entry as the most recently used, and evicts the oldest images that are past a bound. */
  #hold(entry: Entry): void {
    this.#letGo(entry);
    if (entry.session.image) {
      const bytes = entry.keeper?.reloadableBytes ?? 0;
      this.#holdingImages.set(entry, bytes);
      this.#reloadableBytes += bytes;
    }
    for (const [oldest, bytes] of this.#holdingImages) {
      const tooMany = this.#holdingImages.size > this.#setting.grants.limits.sessions;
      if (!tooMany && this.#reloadableBytes <= RELOADABLE_BYTES) break;
      if (isInUse(oldest) || oldest === entry || (!tooMany && bytes === 0)) continue;
      this.#letGo(oldest);
      if (oldest.keeper) oldest.keeper.evict();
      else oldest.session.lose("evicted");
    }
  }

  #letGo(entry: Entry): void {
    this.#reloadableBytes -= this.#holdingImages.get(entry) ?? 0;
    this.#holdingImages.delete(entry);
  }
}

function isInUse({ session, keeper }: Entry): boolean {
  return session.busy || keeper?.inTurn === true;
}
