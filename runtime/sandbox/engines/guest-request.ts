import { isTool } from "../../core/tool.js";
import type { EngineRequest } from "../engine.js";
import { type HostDeclaration, pathOf } from "../functions/host-declaration.js";
import type { CheckedGrants } from "../grants/checked-grants.js";
import { MAX_ARGUMENT_BYTES } from "../grants/limits.js";
import { ARTIFACTS } from "../grants/mount-paths.js";

/** Past this many functions, a guest is not sent their descriptions, which `search_functions` gives. */
const DESCRIBED_FUNCTIONS = 100;

/** What a guest is told of its grants, once in each interpreter. */
export function guestSetup({ env, clock, functions, artifacts }: CheckedGrants): object {
  return {
    env,
    clock,
    functions: describe(functions.filter(isTool)),
    maxArgumentBytes: MAX_ARGUMENT_BYTES,
    figures: artifacts === "read-write" ? ARTIFACTS : undefined,
  };
}

/** The JSON that asks a guest to run code. */
export function guestRequest(request: EngineRequest, grants: CheckedGrants, isFirst: boolean): string {
  const { code, input, keepsState } = request;
  const setup = isFirst ? guestSetup(grants) : undefined;
  const functions = request.functions && describe(request.functions);
  return JSON.stringify({ code, input, outputBytes: grants.limits.outputBytes, last: !keepsState, setup, functions });
}

function describe(functions: readonly HostDeclaration[]): Record<string, string> {
  const isShort = functions.length <= DESCRIBED_FUNCTIONS;
  return Object.fromEntries(functions.map((declared) => [pathOf(declared), isShort ? declared.description : ""]));
}
