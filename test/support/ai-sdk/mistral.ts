import { json } from "../loopback.js";
import { chat } from "../strict/chat.js";
import { type Answer, KEY, type PackagedApi, USAGE } from "./api.js";

const usage = {
  prompt_tokens: USAGE.input,
  prompt_tokens_details: { cached_tokens: USAGE.cached },
  completion_tokens: USAGE.output,
  total_tokens: USAGE.input + USAGE.output,
};
const head = { id: "reply-1", model: "mistral-dated" };

const reasonOf = ({ reason, calls }: Answer) => reason ?? (calls ? "tool_calls" : "stop");
const thinking = (text: string) => ({ type: "thinking", thinking: [{ type: "text", text }] });
const toolCalls = ({ calls }: Answer, ids: readonly string[]) =>
  calls?.map(({ name, args = "{}" }, index) => ({ index, id: ids[index], function: { name, arguments: args } }));
const event = (data: object) => Buffer.from(`data: ${JSON.stringify(data)}\n\n`);
const chunk = (delta: object, finish_reason = null, more = {}) =>
  event({ ...head, choices: [{ index: 0, delta, finish_reason }], ...more });

/** Mistral's API, through one release of its package. */
export function mistralOn(createMistral): PackagedApi {
  return {
    modelId: "mistral-small-latest",
    capReason: "length",
    overflow: "Prompt contains 40000 tokens and 0 draft tokens, too large for model with 32768 maximum context length",
    create: (baseURL, modelId) => createMistral({ baseURL, apiKey: KEY })(modelId),
    error: (status, message) =>
      json({ object: "error", message, type: "error", param: null, code: null }, status, { "retry-after-ms": "0" }),
    isStream: ({ body }) => body.stream === true,
    // Mistral's rules are among those of Chat Completions, but it gives an image's address as a string.
    problems: (body) =>
      chat.problems(JSON.parse(JSON.stringify(body), (key, url) => (key === "image_url" ? { url } : url))),
    whole(answer, ids) {
      const { thought, text = "" } = answer;
      const content = thought ? [thinking(thought), { type: "text", text }] : text;
      const message = { role: "assistant", content, tool_calls: toolCalls(answer, ids) };
      const choices = [{ index: 0, message, finish_reason: reasonOf(answer) }];
      return { ...head, object: "chat.completion", choices, usage };
    },
    stream: (answer, ids) => ({
      type: "text/event-stream",
      body: [
        ...(answer.thought ? [chunk({ content: [thinking(answer.thought)] })] : []),
        ...(answer.text?.split(/(?= )/) ?? []).map((content) => chunk({ content })),
        ...(answer.calls ? [chunk({ tool_calls: toolCalls(answer, ids) })] : []),
      ],
      end: [chunk({ content: "" }, reasonOf(answer), { usage }), Buffer.from("data: [DONE]\n\n")],
      fault: event({ object: "error", message: "The model broke down.", type: "internal_server_error" }),
    }),
  };
}
