import { functionResponsesOf } from "../core/content.js";
import { AdkError } from "../core/error.js";
import type { JsonObject } from "../core/json.js";
import type { Llm, LlmRequest, ModelPart } from "../core/llm.js";
import { sessionKeyText } from "../core/store.js";
import { getOwn } from "../values/json.js";

export interface ScriptedCall {
  readonly call: string;
  readonly args?: JsonObject;
}

/** An `echo` replies with the last tool result: all of it as JSON text, or only what a sandbox's code printed. */
export type ScriptedReply =
  | { readonly text: string }
  | ScriptedCall
  | { readonly calls: readonly ScriptedCall[] }
  | { readonly echo: true | "stdout" };

/** Each agent's replies, in order. */
export type Script = Readonly<Record<string, readonly ScriptedReply[]>>;

/** A model that replies from a script. It counts replies from zero for each session and agent, and fails when they run out. */
export function scriptedModel(script: Script): Llm {
  return scriptedModelFrom(script, new Map());
}

/** `used` counts the replies given, by `sessionKeyText` followed by the agent's name. Its owner may move a count on. */
export function scriptedModelFrom(script: Script, used: Map<string, number>): Llm {
  return {
    name: "script",
    async *generateContent(request, { stream, caller }) {
      if (!caller) throw new AdkError("config", "a scripted model needs to be told its caller");
      const key = sessionKeyText(caller) + caller.agentName;
      const index = used.get(key) ?? 0;
      const replies = getOwn(script, caller.agentName) ?? [];
      const reply = replies[index];
      if (!reply)
        throw new AdkError(
          "model",
          `the script ran out of replies for "${caller.agentName}": it has ${replies.length}`,
        );
      used.set(key, index + 1);
      const parts = partsOf(reply, request);
      if (stream && parts[0]?.text) yield { content: { role: "model", parts }, partial: true };
      yield { content: { role: "model", parts }, finishReason: "STOP", turnComplete: true };
    },
  };
}

function partsOf(reply: ScriptedReply, request: LlmRequest): ModelPart[] {
  if ("text" in reply) return [{ text: reply.text }];
  if ("echo" in reply) return [{ text: echoed(reply.echo, request) }];
  return ("calls" in reply ? reply.calls : [reply]).map(({ call, args = {} }) => ({
    functionCall: { name: call, args: structuredClone(args) },
  }));
}

function echoed(echo: true | "stdout", { contents }: LlmRequest): string {
  const last = functionResponsesOf(contents.findLast((content) => functionResponsesOf(content).length > 0)).at(-1);
  if (!last)
    throw new AdkError("model", "the script says to echo a tool's result, but this agent's history holds none");
  if (echo === true) return JSON.stringify(last.response);
  const { stdout } = last.response;
  if (typeof stdout !== "string" || stdout.trim() === "")
    throw new AdkError("model", `the script says to echo stdout, but the last call of "${last.name}" printed nothing`);
  return stdout.trimEnd();
}
