import { createHash } from "node:crypto";
import { join } from "node:path";
import type { ToolContext } from "../core/context.js";
import { type SessionKey, sessionKeyText } from "../core/store.js";
import { DiskQuota } from "./files/disk-quota.js";
import type { HostFolder } from "./files/host-volume.js";
import type { SandboxMode } from "./grants.js";
import type { PackageBase } from "./packages/layout.js";
import { PackageSet } from "./packages/package-set.js";
import type { Policy } from "./policy.js";
import { sharedPool } from "./pool/pool.js";
import { sandboxFolder } from "./pool/worker-process.js";
import { bareResult, type PythonResult } from "./result.js";
import { type CodeRequest, Session } from "./session.js";

/** How many sessions without variables are remembered, for their disk quota and to tell them what they lost. */
const REMEMBERED_SESSIONS = 10_000;

/** The name of a session's own subfolder in a read-write mount. It is a hash, because ids may hold anything. */
export function sessionFolderName(identity: SessionKey): string {
  return createHash("sha256").update(sessionKeyText(identity)).digest("hex").slice(0, 32);
}

/** The sessions that run under one policy. */
export class Sandbox {
  readonly #mode: SandboxMode;
  readonly #policy: Policy;
  readonly #library: HostFolder = { root: join(sandboxFolder(), "lib") };
  readonly #packages: PackageSet | undefined;
  /** Both have the least recently used first. */
  readonly #sessions = new Map<string, Session>();
  readonly #holdingImages = new Set<Session>();
  readonly #running = new Map<AbortController, Promise<unknown>>();
  #closed = false;

  constructor(mode: SandboxMode, policy: Policy) {
    this.#mode = mode;
    this.#policy = policy;
    this.#packages = policy.packages.length > 0 ? new PackageSet(policy.packages) : undefined;
    sharedPool.join();
  }

  warm(): void {
    const start = (base?: PackageBase): void => {
      if (!this.#closed) sharedPool.warm({ ...this.#policy.limits, base });
    };
    // The first call meets the same failure, and reports it.
    if (this.#packages && !this.#closed)
      this.#packages
        .base()
        .then(start)
        .catch(() => {});
    else start();
  }

  session(identity: SessionKey): Session {
    const key = sessionKeyText(identity);
    const session =
      this.#sessions.get(key) ?? new Session(this.#mode, this.#policy, this.#foldersOf(identity), this.#packages);
    this.#sessions.delete(key);
    for (const [oldKey, old] of this.#sessions) {
      if (this.#sessions.size < this.#policy.limits.sessions + REMEMBERED_SESSIONS) break;
      if (!old.busy && !old.image) this.#sessions.delete(oldKey);
    }
    this.#sessions.set(key, session);
    return session;
  }

  /** Rejects only when `ctx.signal` aborts. */
  async execute(request: CodeRequest, ctx: ToolContext): Promise<PythonResult> {
    ctx.signal.throwIfAborted();
    const session = this.session(ctx);
    // `AbortSignal.any` would leave a trace of every call on a signal that lives long.
    const call = new AbortController();
    const cancel = (): void => call.abort(ctx.signal.reason);
    ctx.signal.addEventListener("abort", cancel);
    if (this.#closed) call.abort();
    const result = session.execute(request, { ...ctx, signal: call.signal });
    this.#running.set(call, result);
    try {
      return await result;
    } catch (error) {
      if (!this.#closed || ctx.signal.aborted) throw error;
      return bareResult("failed", "The sandbox was closed before the code finished.\n");
    } finally {
      ctx.signal.removeEventListener("abort", cancel);
      this.#running.delete(call);
      this.#hold(session);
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

  #hold(session: Session): void {
    const limit = this.#policy.limits.sessions;
    this.#holdingImages.delete(session);
    if (session.image) this.#holdingImages.add(session);
    for (const oldest of this.#holdingImages) {
      if (this.#holdingImages.size <= limit) break;
      if (oldest.busy || oldest === session) continue;
      this.#holdingImages.delete(oldest);
      oldest.lose(`the sandbox holds only its ${limit} most recently used sessions`);
    }
  }

  #foldersOf(identity: SessionKey): Map<string, HostFolder> {
    const mounts = this.#policy.mounts.map((mount) =>
      mount.perSession ? { ...mount, root: join(mount.root, sessionFolderName(identity)) } : mount,
    );
    const ownFolders = mounts.filter(({ perSession }) => perSession).map(({ root }) => root);
    const quota = new DiskQuota(this.#policy.limits.diskBytes, ownFolders);
    const folders = new Map([["/lib", this.#library]]);
    for (const { path, root, access, perSession } of mounts) {
      folders.set(path, { root, quota: access === "read-write" ? quota : undefined, madeOnUse: perSession });
    }
    return folders;
  }
}
