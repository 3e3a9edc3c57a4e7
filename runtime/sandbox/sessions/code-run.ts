import type { InnerCall, ToolContext } from "../../core/context.js";
import type { Json } from "../../core/json.js";
import { isTool } from "../../core/tool.js";
import type { EngineHost, EngineOutcome, UnusableImage } from "../engine.js";
import { CAPABILITIES } from "../engines/capabilities.js";
import { parameterOrders } from "../functions/binding.js";
import { functionCaller } from "../functions/host-functions.js";
import type { FunctionOffer } from "../functions/offer.js";
import { Switchboard } from "../functions/switchboard.js";
import { type Image, type Loss, reasonFor } from "../images/image.js";
import type { PausedCall } from "../images/paused-call.js";
import { resultOf } from "../results/outcome-result.js";
import { bareResult, type SandboxResult, withNotice } from "../results/result.js";
import { queueUser } from "../scheduling/fair-queue.js";
import type { SandboxSetting } from "./setting.js";

export interface CodeRequest {
  readonly code: string;
  readonly input?: Json | undefined;
  readonly timeoutMs: number;
  /** Whether to discard the session's variables first. */
  readonly reset?: boolean | undefined;
  readonly offer: FunctionOffer;
}

/** What became of code that was given to an engine. */
export interface CodeRun {
  readonly result: SandboxResult;
  /** Whether the code ran to its end, even if that was an exception. */
  readonly finished: boolean;
  /** Whether it ended before some of the calls that it had started could run. */
  readonly hasDroppedCalls?: boolean;
  /** Set when it waits for approval. The result then says nothing. */
  readonly paused?: PausedCall;
}

/** What code runs from and with. With `resumed`, it goes on from that and not from the image. */
export interface Ground extends Pick<EngineHost, "folders" | "dependencies">, Pick<InnerCall, "seeArtifacts"> {
  readonly image: Image | undefined;
  readonly resumed: PausedCall | undefined;
}

/** Runs code once. `image` is what a REPL goes on from. It rejects only when no code ran or `ctx.signal` aborts. */
export async function runCode(
  { mode, grants, engine }: SandboxSetting,
  { code, input, timeoutMs, offer }: CodeRequest,
  { image, resumed, seeArtifacts, ...reach }: Ground,
  ctx: ToolContext,
): Promise<(CodeRun & Pick<EngineOutcome, "image"> & { readonly isCancelled?: boolean }) | UnusableImage> {
  const { language, pauses } = CAPABILITIES[grants.engine];
  const obstacle = ctx.codeCall ? undefined : "there is nobody to ask here";
  const common = { defaultTimeoutMs: grants.limits.functionTimeoutMs, seeArtifacts };
  const caller = functionCaller(offer, language, common, ctx, resumed?.orders);
  const functions = new Switchboard(caller, ctx.signal, obstacle, resumed?.waiting);
  const host = { ...reach, user: queueUser(ctx, ctx.codeCall?.enclosing.length), signal: ctx.signal, functions };
  const request = {
    code,
    input,
    timeoutMs,
    keepsState: mode === "repl",
    mayPause: pauses && offer.mayWait && !obstacle,
    functions: grants.functions.every(isTool) ? undefined : offer.functions,
  };
  const outcome = await engine.run(request, resumed?.image ?? image, host);
  if ("loss" in outcome) return outcome;
  const { ending } = outcome;
  const result = resultOf(outcome, mode, { ...grants.limits, timeoutMs }, functions.unfinished);
  if (ending === "paused" && outcome.image) {
    const orders = resumed?.orders ?? parameterOrders(offer.functions);
    const paused = { image: outcome.image, waiting: functions.waiting, orders, unsaved: [], loss: undefined };
    return { result, finished: false, paused, image: undefined };
  }
  const finished = ending === "success" || ending === "exception";
  const dropped = functions.droppedCalls;
  return {
    result: dropped > 0 ? withNotice(result, `It ended before ${dropped} of its calls could run.`) : result,
    finished,
    hasDroppedCalls: dropped > 0,
    image: outcome.image,
    isCancelled: ending === "cancelled",
  };
}

/** The result of code that waited for approval, and cannot go on. */
export function unresumed(why: string): SandboxResult {
  const stands =
    "Its variables and /tmp were rolled back, but its earlier calls and its writes to mounted folders stand.";
  const said = `The code stopped where it waited for approval, and the call that waited did not run: ${why}.`;
  return bareResult("failed", `${said} ${stands}\n`);
}

export function whyLost(loss: Loss): string {
  return loss === "files" ? reasonFor(loss) : `its variables were lost, because ${reasonFor(loss)}`;
}
