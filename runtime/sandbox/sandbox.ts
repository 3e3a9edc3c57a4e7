import type { HeldSession, ToolContext } from "../core/context.js";
import { type SessionKey, sessionKeyText } from "../core/store.js";
import type { CheckedGrants } from "./checked-grants.js";
import { type PackageBase, stockBase } from "./engines/pyodide/base-parts.js";
import { PackageSet } from "./engines/pyodide/packages/package-set.js";
import { sharedPool } from "./engines/pyodide/pool/pool.js";
import type { SandboxMode } from "./grants.js";
import { ImageKeeper } from "./images/keeper.js";
import { bareResult, type PythonResult } from "./result.js";
import { type CodeRequest, Session } from "./session.js";
import { foldersOf } from "./session-folders.js";

/** How many sessions without variables are remembered, for their disk quota and to tell them what they lost. */
const REMEMBERED_SESSIONS = 10_000;

interface Entry {
  readonly session: Session;
  /** Both are absent when no runner makes the calls. */
  readonly incarnation: string | undefined;
  readonly keeper: ImageKeeper | undefined;
}

/** The sessions that run under one policy. */
export class Sandbox {
  readonly #name: string;
  readonly #mode: SandboxMode;
  readonly #policy: CheckedGrants;
  readonly #packages: PackageSet | undefined;
  /** Both have the least recently used first. */
  readonly #sessions = new Map<string, Entry>();
  readonly #holdingImages = new Set<Entry>();
  readonly #running = new Map<AbortController, Promise<unknown>>();
  #closed = false;

  constructor(name: string, mode: SandboxMode, policy: CheckedGrants) {
    this.#name = name;
    this.#mode = mode;
    this.#policy = policy;
    this.#packages = policy.packages.length > 0 ? new PackageSet(policy.packages) : undefined;
    sharedPool.join();
  }

  warm(): void {
    const start = (packages?: PackageBase): void => {
      if (!this.#closed) sharedPool.warm({ ...this.#policy.limits, base: { stock: stockBase(), packages } });
    };
    // The first call meets the same failure, and reports it.
    if (this.#packages && !this.#closed)
      this.#packages
        .base()
        .then(start)
        .catch(() => {});
    else start();
  }

  forget(identity: SessionKey): void {
    const key = sessionKeyText(identity);
    const entry = this.#sessions.get(key);
    this.#sessions.delete(key);
    if (entry) this.#holdingImages.delete(entry);
  }

  /** Rejects only when `ctx.signal` aborts. */
  async execute(request: CodeRequest, ctx: ToolContext): Promise<PythonResult> {
    ctx.signal.throwIfAborted();
    const held = ctx.heldSession;
    const entry = this.#entryOf(ctx, held);
    const source = held && entry.keeper?.join(held, () => this.#hold(entry));
    // `AbortSignal.any` would leave a trace of every call on a signal that lives long.
    const call = new AbortController();
    const cancel = (): void => call.abort(ctx.signal.reason);
    ctx.signal.addEventListener("abort", cancel);
    if (this.#closed) call.abort();
    const result = entry.session.execute(request, { ...ctx, signal: call.signal }, source);
    this.#running.set(call, result);
    try {
      return await result;
    } catch (error) {
      if (!this.#closed || ctx.signal.aborted) throw error;
      return bareResult("failed", "The sandbox was closed before the code finished.\n");
    } finally {
      ctx.signal.removeEventListener("abort", cancel);
      this.#running.delete(call);
      this.#hold(entry);
    }
  }

  /** Stops the calls that are running, and drops every session. */
  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    for (const call of this.#running.keys()) call.abort();
    await Promise.allSettled(this.#running.values());
    await this.#packages?.close();
    this.#sessions.clear();
    this.#holdingImages.clear();
    await sharedPool.leave();
  }

  #entryOf(identity: SessionKey, held: HeldSession | undefined): Entry {
    const key = sessionKeyText(identity);
    // Another replica may have deleted the session, and a new one taken its id.
    if (held && this.#sessions.get(key)?.incarnation !== held.incarnation) this.forget(identity);
    const entry = this.#sessions.get(key) ?? this.#newEntry(identity, held);
    this.#sessions.delete(key);
    for (const [oldKey, old] of this.#sessions) {
      if (this.#sessions.size < this.#policy.limits.sessions + REMEMBERED_SESSIONS) break;
      if (!isInUse(old) && !old.session.image) this.#sessions.delete(oldKey);
    }
    this.#sessions.set(key, entry);
    return entry;
  }

  #newEntry(identity: SessionKey, held: HeldSession | undefined): Entry {
    const session = new Session(this.#mode, this.#policy, foldersOf(this.#policy, identity), this.#packages);
    const isKept = held && this.#mode === "repl";
    const keeper = isKept ? new ImageKeeper(this.#name, this.#policy, session, identity, held) : undefined;
    return { session, incarnation: held?.incarnation, keeper };
  }

  #hold(entry: Entry): void {
    this.#holdingImages.delete(entry);
    if (entry.session.image) this.#holdingImages.add(entry);
    for (const oldest of this.#holdingImages) {
      if (this.#holdingImages.size <= this.#policy.limits.sessions) break;
      if (isInUse(oldest) || oldest === entry) continue;
      this.#holdingImages.delete(oldest);
      if (oldest.keeper) oldest.keeper.evict();
      else oldest.session.lose("evicted");
    }
  }
}

function isInUse({ session, keeper }: Entry): boolean {
  return session.busy || keeper?.inTurn === true;
}
