import { exitLoop, TRANSFER_TOOL, webSearch } from "../../tools/built-in.js";
import { CAPABILITIES, type EngineName } from "../engines/capabilities.js";
import { LANGUAGES } from "../languages.js";

/** The names of the tools that end or hand over a turn, which only a model may call. */
export const STEERING_TOOLS: ReadonlySet<string> = new Set([exitLoop.name, TRANSFER_TOOL]);

/** Why a sandbox cannot list the built-in `web_search`, as the end of a sentence about it. */
export const SEARCH_IN_CODE =
  "is run by a model's provider, so code cannot call it; give it to an agent, and list that agent instead";

/** What the check reads of one entry of a sandbox's `functions`. */
export interface FunctionFacts {
  readonly name: string;
  /** An agent is a `function` here, and an MCP server a `namespace`. */
  readonly kind: "function" | "namespace" | "toolset" | "sandbox" | "steering";
  /** Equal for two entries that stand for one thing. */
  readonly identity: unknown;
  /** The name of what needs approval: the entry itself, or a tool that an agent can reach. */
  readonly waitsFor?: string | undefined;
  /** A toolset's members, as far as they are known before a run. */
  readonly members?: readonly FunctionFacts[] | undefined;
}

export interface FunctionProblem {
  readonly code:
    | "approval-in-sandbox"
    | "invalid-javascript-name"
    | "invalid-python-name"
    | "name-collision"
    | "not-callable-from-code";
  readonly message: string;
}

/** What is wrong with a sandbox's `functions`. Each problem comes with the index of its entry. */
export function* functionProblems(
  functions: readonly FunctionFacts[],
  engine: EngineName,
): Generator<[index: number, FunctionProblem]> {
  const holders = new Map<string, { identity: unknown; toolset: string | undefined }>();
  for (const [index, entry] of functions.entries()) {
    const toolset = entry.kind === "toolset" ? entry.name : undefined;
    const origin = toolset === undefined ? "" : `, in the toolset ${JSON.stringify(toolset)},`;
    for (const host of toolset === undefined ? [entry] : (entry.members ?? [])) {
      for (const problem of hostProblems(host, engine, origin)) yield [index, problem];
      const holder = holders.get(host.name);
      // Toolsets may share a member with each other, and with the list itself.
      const isShared = holder?.identity === host.identity && (holder?.toolset ?? toolset) !== undefined;
      if (holder && !isShared) {
        const message = `the host function ${JSON.stringify(host.name)}${origin} is listed twice`;
        yield [index, { code: "name-collision", message }];
      }
      holders.set(host.name, { identity: host.identity, toolset });
    }
  }
}

function* hostProblems(host: FunctionFacts, engine: EngineName, origin: string): Generator<FunctionProblem> {
  const subject = JSON.stringify(host.name) + origin;
  if (host.kind === "sandbox" || host.kind === "steering") {
    const reason = host.kind === "sandbox" ? "is a sandbox" : "steers a turn";
    const message = `${subject} ${reason}, so code cannot call it; list it under an agent's tools instead`;
    yield { code: "not-callable-from-code", message };
    return;
  }
  if (host.identity === webSearch) yield { code: "not-callable-from-code", message: `${subject} ${SEARCH_IN_CODE}` };
  const { language, pauses } = CAPABILITIES[engine];
  const problem = LANGUAGES[language].nameProblem(host.name);
  if (problem) {
    const what = host.kind === "namespace" ? "a namespace" : "a host function";
    yield { code: `invalid-${language}-name`, message: `${subject} ${problem}, so it cannot name ${what}` };
  }
  if (host.waitsFor !== undefined && !pauses) {
    const tool = JSON.stringify(host.waitsFor);
    const need = host.waitsFor === host.name ? "needs approval" : `can call ${tool}, which needs approval`;
    const advice = "list it under an agent's tools, or use another engine";
    const message = `${subject} ${need}, and code on the ${engine} engine cannot wait for it; ${advice}`;
    yield { code: "approval-in-sandbox", message };
  }
}
