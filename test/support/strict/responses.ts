import { json } from "../loopback.js";
import { message, response } from "../openai.js";
import { chat } from "./chat.js";
import { isUrlOf, OUTPUT_TOKENS, PAGE, type StrictApi, TOOL_NAME, WEB_IMAGES } from "./rules.js";

export const responses: StrictApi = {
  declaration: { provider: "openai", name: "strict" },
  variables: chat.variables,
  brokenText: "Invalid body: failed to parse JSON value. Please check the value to ensure it is valid JSON.",
  filtered: json(
    {
      error: {
        message: "Invalid prompt: your prompt was flagged as potentially violating our usage policy.",
        type: "invalid_request_error",
        code: "invalid_prompt",
      },
    },
    400,
  ),
  overflow: () => "Your input exceeds the context window of this model. Please adjust your input and try again.",
  error: chat.error,
  *problems({ input, tools = [] }) {
    if (input.length === 0) yield 'One of "input" or "previous_response_id" or \'prompt\' must be provided.';
    for (const { type, name } of tools)
      if (type === "function" && !TOOL_NAME.test(name)) yield "Invalid 'tools[0].name': string does not match pattern.";
    const open = new Set<string>();
    for (const [index, { type, role, name, call_id: id, content }] of input.entries()) {
      if (type === "reasoning" && !input[index + 1]?.id)
        yield "Item of type 'reasoning' was provided without its required following item.";
      if (type === "function_call") {
        if (!TOOL_NAME.test(name)) yield `Invalid 'input[${index}].name': string does not match pattern.`;
        if (id.length > 64) yield `Invalid 'input[${index}].call_id': string too long.`;
        open.add(id);
      }
      if (type === "function_call_output" && !open.delete(id))
        yield `No tool call found for function call output with call_id ${id}.`;
      for (const { image_url: image, file_data: file } of role === "user" ? content : []) {
        if (image !== undefined && !isUrlOf(WEB_IMAGES, image))
          yield "The image data you provided does not represent a valid image. Please check your input and try again.";
        if (file !== undefined && !isUrlOf(["application/pdf"], file))
          yield "The file you uploaded is badly formatted or corrupted. Please fix the file and try again.";
      }
    }
    for (const id of open) yield `No tool output found for function call ${id}.`;
  },
  asked: ({ input, tools }) => ({
    lastUserText:
      input
        .map(({ role, content }) => (role === "user" ? content.flatMap(({ text }) => text ?? []).join("\n\n") : ""))
        .findLast(Boolean) ?? "",
    afterResults: input.at(-1).type === "function_call_output",
    hasTools: Boolean(tools),
  }),
  stream({ text, calls, isCapped, searches, tokens }) {
    const action = { type: "search", query: "tides", sources: [{ type: "url", url: PAGE.url }] };
    const search = [
      { type: "reasoning", id: `rs_${tokens}`, summary: [], encrypted_content: "pageForResponses" },
      { type: "web_search_call", id: `ws_${tokens}`, status: "completed", action },
    ];
    const annotations = [{ type: "url_citation", ...PAGE, start_index: 0, end_index: text.length }];
    const cited = { ...message(text), content: [{ type: "output_text", text, annotations }] };
    const output = [
      ...(searches ? search : []),
      ...(text ? [searches ? cited : message(text)] : []),
      ...calls.map(({ id, name, args }) => ({
        type: "function_call",
        id: `fc_${id}`,
        call_id: id,
        name,
        arguments: JSON.stringify(args),
      })),
    ];
    const whole = response(output, {
      id: "resp_1",
      model: "strict-1",
      usage: { input_tokens: tokens, output_tokens: OUTPUT_TOKENS, total_tokens: tokens + OUTPUT_TOKENS },
      ...(isCapped && { status: "incomplete", incomplete_details: { reason: "max_output_tokens" } }),
    });
    return {
      body: [
        ...(text ? [{ type: "response.output_text.delta", delta: text }] : []),
        ...output.map((item) => ({ type: "response.output_item.done", item })),
      ],
      end: [{ type: `response.${whole.status}`, response: whole }],
    };
  },
};
