import type { InnerCall, InnerOutcome, ToolContext } from "../../core/context.js";
import { AdkError, isAdkError, messageOf } from "../../core/error.js";
import type { Language } from "../../core/tool.js";
import { callInner } from "../../tools/inner-call.js";
import { getOwn } from "../../values/json.js";
import { badArguments, bindArguments, type ParameterOrders } from "./binding.js";
import type { FunctionReply, GuestCall } from "./exchange.js";
import type { FunctionOffer } from "./offer.js";

const NAMES_IN_AN_ERROR = 20;

/** A call of the guest's that waits for approval, with the id that the log knows it by. */
export interface WaitingReply {
  readonly waited: string;
}

/** Makes one call of a guest's. It never rejects. `waited` is the id of a call that it takes up after a pause. */
export type FunctionCaller = (
  call: GuestCall,
  signal: AbortSignal,
  waited?: string,
) => Promise<FunctionReply | WaitingReply>;

/** Calls the offered functions from within the call of `ctx`. `orders` are those that resumed code was written for. */
export function functionCaller(
  offer: FunctionOffer,
  language: Language,
  common: Pick<InnerCall, "defaultTimeoutMs" | "seeArtifacts">,
  ctx: ToolContext,
  orders?: ParameterOrders,
): FunctionCaller {
  function make(call: GuestCall, signal: AbortSignal, waited: string | undefined): Promise<InnerOutcome> {
    const found = offer.byPath.get(call[0]);
    if (!found && call[0] === "search_functions") return search(offer, call, language);
    if (!found) throw noSuchFunction(offer);
    const args = bindArguments(found, call, language, getOwn(orders, call[0]));
    return callInner({ tool: found.tool, name: found.callName, args, waited, signal, ...common }, ctx);
  }

  return async (call, signal, waited) => {
    try {
      const outcome = await make(call, signal, waited);
      return outcome.kind === "value" ? { value: outcome.value } : { waited: outcome.id };
    } catch (error) {
      const blame = isAdkError(error) && error.code === "invalid_arguments" ? "arguments" : "failed";
      return { error: blame, message: messageOf(error) };
    }
  };
}

async function search({ functions }: FunctionOffer, call: GuestCall, language: Language): Promise<InnerOutcome> {
  const [, [query = call[2].query]] = call;
  if (typeof query !== "string") throw badArguments("search_functions() takes one text");
  const { searchFunctions } = await import("./search/search.js");
  return { kind: "value", value: searchFunctions(functions, query, language) };
}

function noSuchFunction({ byPath }: FunctionOffer): AdkError {
  const others =
    byPath.size > NAMES_IN_AN_ERROR
      ? "find the host functions with search_functions"
      : `the host functions are: ${[...byPath.keys()].join(", ") || "none"}`;
  return new AdkError("tool", `no such host function; ${others}`);
}
