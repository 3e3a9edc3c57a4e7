import type { ToolContext } from "../core/context.js";
import { messageOf } from "../core/error.js";
import type { Json } from "../core/json.js";
import type { BaseStore } from "../core/store.js";
import type { Attempt, SessionArtifacts } from "./artifacts/artifact-call.js";
import type { CheckedGrants } from "./checked-grants.js";
import type { Engine, EngineHost, EngineOutcome, UnusableImage } from "./engine.js";
import type { HostFolder } from "./files/host-volume.js";
import type { SandboxMode } from "./grants.js";
import { HostFunctions } from "./host-functions.js";
import { type Image, LOSS_NOTICES, type Loss } from "./images/image.js";
import { ARTIFACTS } from "./mount-paths.js";
import { CLOSING, resultOf } from "./outcome-result.js";
import { bareResult, type PythonResult, withNotice } from "./result.js";
import { unlessAborted } from "./unless-aborted.js";

export interface CodeRequest {
  readonly code: string;
  readonly input?: Json | undefined;
  readonly timeoutMs: number;
  /** Whether to discard the session's variables first. */
  readonly reset?: boolean | undefined;
}

/** Where a session that outlives the process comes from. */
export interface SessionSource {
  /** Brings the session up to date. It runs before each call, when no other is running. */
  load(): Promise<void>;
  readonly dependencies: BaseStore | undefined;
}

/** What all the sessions of one sandbox have in common. */
export interface SandboxSetting {
  readonly name: string;
  readonly mode: SandboxMode;
  readonly grants: CheckedGrants;
  readonly engine: Engine;
  /** The names of the agents that are known to list the sandbox. */
  readonly agents: Set<string>;
}

/** What one sandbox keeps for one session. In a REPL, its calls run in order, each on the image that the last one left. */
export class SandboxSession {
  /** What the next result must report. */
  loss: Loss | undefined;
  readonly #setting: SandboxSetting;
  readonly #folders: ReadonlyMap<string, HostFolder>;
  #image: Image | undefined;
  #staged: SessionArtifacts | undefined;
  #latest: Promise<unknown> = Promise.resolve();
  #pending = 0;

  constructor(setting: SandboxSetting, folders: ReadonlyMap<string, HostFolder>) {
    this.#setting = setting;
    this.#folders = folders;
  }

  /** `undefined` until a call has finished, and always in one-shot mode. */
  get image(): Image | undefined {
    return this.#image;
  }

  /** Frees a live state that the session no longer uses. */
  set image(next: Image | undefined) {
    if (this.#image?.live !== next?.live) this.#image?.live?.release();
    this.#image = next;
  }

  get busy(): boolean {
    return this.#pending > 0;
  }

  /** Drops the variables. The next result says so, and gives the reason. */
  lose(loss: Loss): void {
    this.image = undefined;
    this.loss = loss;
  }

  /** Settles once the REPL calls made so far have ended, cancelled ones included. */
  idle(): Promise<unknown> {
    return this.#latest;
  }

  /** Rejects only when `ctx.signal` aborts. */
  async execute(request: CodeRequest, ctx: ToolContext, source?: SessionSource): Promise<PythonResult> {
    const isRepl = this.#setting.mode === "repl";
    const earlier = isRepl && this.busy ? this.#latest : undefined;
    const run = (): Promise<PythonResult> => this.#run(request, ctx, source);
    this.#pending++;
    const result = earlier ? unlessAborted(earlier, ctx.signal).then(run) : run();
    if (isRepl) this.#latest = Promise.allSettled([earlier, result]).then(() => {});
    try {
      return await result;
    } finally {
      this.#pending--;
    }
  }

  /** Brings the image's pieces up to date, for saving. */
  async capture(): Promise<void> {
    const live = this.#image?.live;
    if (!live) return;
    const capturing = live.capture();
    this.#latest = capturing;
    this.#pending++;
    this.image = await capturing.finally(() => this.#pending--);
  }

  /** Removes its copies of the artifacts, and frees its live state once no call is using that. */
  async close(): Promise<void> {
    void this.idle().then(() => this.#image?.live?.release());
    await this.#staged?.close();
  }

  async #run(request: CodeRequest, ctx: ToolContext, source: SessionSource | undefined): Promise<PythonResult> {
    const { grants } = this.#setting;
    if (!grants.artifacts) return (await this.#attempt(request, ctx, source, this.#folders)).result;
    const { callWithArtifacts, SessionArtifacts } = await import("./artifacts/artifact-call.js");
    this.#staged ??= new SessionArtifacts();
    try {
      return await callWithArtifacts(this.#staged, grants, ctx, (folder) =>
        this.#attempt(request, ctx, source, new Map([...this.#folders, [ARTIFACTS, folder]])),
      );
    } catch (error) {
      ctx.signal.throwIfAborted();
      // A system error's message would name a host path.
      const { syscall, code } = error as NodeJS.ErrnoException;
      return bareResult(
        "failed",
        `The Python sandbox could not use ${ARTIFACTS}: ${syscall ? code : messageOf(error)}\n`,
      );
    }
  }

  async #attempt(
    request: CodeRequest,
    ctx: ToolContext,
    source: SessionSource | undefined,
    folders: EngineHost["folders"],
  ): Promise<Attempt> {
    ctx.signal.throwIfAborted();
    const { mode, grants, engine } = this.#setting;
    const { code, input, timeoutMs } = request;
    const functions = new HostFunctions(grants, ctx);
    const host: EngineHost = {
      user: JSON.stringify([ctx.appName, ctx.userId]),
      folders,
      dependencies: source?.dependencies,
      signal: ctx.signal,
      callFunction: (call, signal) => functions.call(call, signal),
    };
    let outcome: EngineOutcome | UnusableImage;
    try {
      await source?.load();
      if (request.reset) this.image = this.loss = undefined;
      outcome = await engine.run({ code, input, timeoutMs, keepsState: mode === "repl" }, this.image, host);
    } catch (error) {
      ctx.signal.throwIfAborted();
      const result = bareResult("failed", `The Python sandbox could not start: ${messageOf(error)}\n`);
      return { result, finished: false };
    }
    if ("loss" in outcome) {
      this.lose(outcome.loss);
      return this.#attempt(request, ctx, source, folders);
    }
    this.image = outcome.image ?? this.image;
    if (outcome.ending === "cancelled" && ctx.signal.reason !== CLOSING) throw ctx.signal.reason;
    const result = resultOf(outcome, mode, { ...grants.limits, timeoutMs }, functions.unfinished);
    const { loss } = this;
    this.loss = undefined;
    const finished = outcome.ending === "success" || outcome.ending === "exception";
    return { result: loss ? withNotice(result, LOSS_NOTICES[loss]) : result, finished };
  }
}
