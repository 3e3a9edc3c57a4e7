import type { CheckedGrants } from "../checked-grants.js";
import type { EngineRequest } from "../engine.js";
import { MAX_ARGUMENT_BYTES } from "../limits.js";
import { ARTIFACTS } from "../mount-paths.js";

/** What a Python guest is told of its grants, once in each interpreter. */
export function guestSetup({ env, clock, functions, artifacts }: CheckedGrants): object {
  return {
    env,
    clock,
    functions: Object.fromEntries(functions.map(({ name, description }) => [name, description])),
    maxArgumentBytes: MAX_ARGUMENT_BYTES,
    figures: artifacts === "read-write" ? ARTIFACTS : undefined,
  };
}

/** The JSON that asks a Python guest to run code. */
export function guestRequest(request: EngineRequest, grants: CheckedGrants, isFirst: boolean): string {
  const { code, input, keepsState } = request;
  const setup = isFirst ? guestSetup(grants) : undefined;
  return JSON.stringify({ code, input, outputBytes: grants.limits.outputBytes, last: !keepsState, setup });
}
