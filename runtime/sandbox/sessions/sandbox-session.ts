import type { ToolContext } from "../../core/context.js";
import { messageOf } from "../../core/error.js";
import { unlessAborted } from "../../values/unless-aborted.js";
import type { SessionArtifacts } from "../artifacts/artifact-call.js";
import type { HostFolder } from "../files/host-volume.js";
import { ARTIFACTS } from "../grants/mount-paths.js";
import { type Image, type Loss, lossNotice } from "../images/image.js";
import type { PausedCall, PausedCallSlot } from "../images/paused-call.js";
import { CLOSING } from "../results/outcome-result.js";
import { bareResult, type SandboxResult, withNotice } from "../results/result.js";
import { type CodeRequest, type CodeRun, type Ground, runCode, unresumed, whyLost } from "./code-run.js";
import type { SandboxSetting } from "./setting.js";

/** Brings a session that outlives the process up to date. It runs before each call, when no other is running. */
export type SessionSource = () => Promise<void>;

interface Work extends Pick<Ground, "seeArtifacts"> {
  readonly request: CodeRequest;
  readonly ctx: ToolContext;
  readonly source: SessionSource | undefined;
  readonly resumed?: PausedCall | undefined;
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

  /** Rejects only when `ctx.signal` aborts. */
  execute(request: CodeRequest, ctx: ToolContext, source?: SessionSource): Promise<SandboxResult> {
    return this.#inOrder(() => this.#run(request, ctx, source), ctx.signal);
  }

  /** Runs `save` after the calls made so far, with the image's pieces up to date. Later calls wait for it. */
  save(save: () => Promise<void>): Promise<void> {
    return this.#inOrder(async () => {
      if (this.#image?.live) this.image = await this.#image.live.capture();
      await save();
    });
  }

  /** Removes its copies of the artifacts, and frees its live state once no call is using that. */
  async close(): Promise<void> {
    void this.#latest.then(() => this.#image?.live?.release());
    await this.#staged?.close();
  }

  async #inOrder<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    const isRepl = this.#setting.mode === "repl";
    const earlier = isRepl && this.busy ? this.#latest : undefined;
    this.#pending++;
    const result = earlier ? (signal ? unlessAborted(earlier, signal) : earlier).then(work) : work();
    if (isRepl) this.#latest = Promise.allSettled([earlier, result]).then(() => {});
    try {
      return await result;
    } finally {
      this.#pending--;
    }
  }

  async #run(request: CodeRequest, ctx: ToolContext, source: SessionSource | undefined): Promise<SandboxResult> {
    const { codeCall, heldSession: held } = ctx;
    const isResumed = codeCall?.takeUp();
    if (!isResumed && this.#setting.mode === "repl" && codeCall?.hasPausedSibling()) {
      codeCall.pause([]);
      return bareResult("rejected");
    }
    if (!codeCall || !held) return (await this.#withArtifacts({ request, ctx, source })).result;

    const openSlot = async (): Promise<PausedCallSlot> =>
      new (await import("../images/paused-call.js")).PausedCallSlot(this.#setting, ctx, held, codeCall);
    const withAccount = (result: SandboxResult): SandboxResult => withNotice(result, codeCall.account());
    const slot = isResumed ? await openSlot() : undefined;
    const resumed = await slot?.load();
    if (typeof resumed === "string") return withAccount(unresumed(whyLost(resumed)));
    const { result, paused, hasDroppedCalls } = await this.#withArtifacts({ request, ctx, source, resumed });
    if (!paused) {
      // A traceback cannot tell the model which of many calls were made before the code failed, or were never made.
      const needsAccount = hasDroppedCalls || (result.status !== "success" && (isResumed || codeCall.mayHaveActed()));
      return needsAccount ? withAccount(result) : result;
    }
    try {
      await (slot ?? (await openSlot())).save(paused);
    } catch (error) {
      process.emitWarning(`the code of sandbox ${this.#setting.name} could not be saved: ${messageOf(error)}`);
      return withAccount(unresumed("the store failed to keep the code"));
    }
    codeCall.pause(paused.waiting.map(({ waited }) => waited));
    return result;
  }

  async #withArtifacts(work: Work): Promise<CodeRun> {
    const { grants } = this.#setting;
    if (!grants.artifacts) return this.#runIn(work, this.#folders);
    const { callWithArtifacts, SessionArtifacts } = await import("../artifacts/artifact-call.js");
    this.#staged ??= new SessionArtifacts();
    try {
      return await callWithArtifacts(
        this.#staged,
        grants,
        work.ctx,
        work.resumed?.unsaved ?? [],
        (folder, seeArtifacts) =>
          this.#runIn({ ...work, seeArtifacts }, new Map([...this.#folders, [ARTIFACTS, folder]])),
      );
    } catch (error) {
      // A system error's message would name a host path.
      const { syscall, code } = error as NodeJS.ErrnoException;
      return failure(`could not use ${ARTIFACTS}: ${syscall ? code : messageOf(error)}`, work);
    }
  }

  async #runIn(work: Work, folders: Ground["folders"]): Promise<CodeRun> {
    const { request, ctx, source, resumed, seeArtifacts } = work;
    ctx.signal.throwIfAborted();
    let outcome: Awaited<ReturnType<typeof runCode>>;
    try {
      await source?.();
      if (request.reset && !resumed) this.image = this.loss = undefined;
      const ground = { image: this.image, resumed, folders, seeArtifacts, dependencies: ctx.heldSession?.bases };
      outcome = await runCode(this.#setting, request, ground, ctx);
    } catch (error) {
      return failure(`could not start: ${messageOf(error)}`, work);
    }
    if ("loss" in outcome) {
      if (resumed) return { result: unresumed(whyLost(outcome.loss)), finished: false };
      this.lose(outcome.loss);
      return this.#runIn(work, folders);
    }
    const { result, finished, paused, hasDroppedCalls = false } = outcome;
    this.image = outcome.image ?? this.image;
    if (outcome.isCancelled && ctx.signal.reason !== CLOSING) throw ctx.signal.reason;
    // Resumed code brings its own variables, whatever the session has lost meanwhile.
    const loss = resumed && (finished || paused) ? resumed.loss : this.loss;
    if (paused) return { result, finished, paused: { ...paused, loss } };
    this.loss = undefined;
    return { result: loss ? withNotice(result, lossNotice(loss)) : result, finished, hasDroppedCalls };
  }
}

/** It throws if the call was cancelled, which is then the cause. */
function failure(problem: string, { ctx, resumed }: Work): CodeRun {
  ctx.signal.throwIfAborted();
  const result = resumed ? unresumed(`the sandbox ${problem}`) : bareResult("failed", `The sandbox ${problem}\n`);
  return { result, finished: false };
}
