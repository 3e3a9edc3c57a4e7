import { json } from "../loopback.js";
import { chunk } from "../openai.js";
import { isUrlOf, OUTPUT_TOKENS, type StrictApi, TOOL_NAME, WEB_IMAGES } from "./rules.js";

/** What the servers that speak Chat Completions refuse between them: OpenAI, Azure, Mistral and chat templates. */
export const chat: StrictApi = {
  declaration: { provider: "openai", name: "strict", apiKeyEnv: "OPENAI_API_KEY" },
  variables: { url: "OPENAI_BASE_URL", key: "OPENAI_API_KEY" },
  brokenText: "We could not parse the JSON body of your request.",
  filtered: json(
    {
      error: {
        message: "The response was filtered due to the prompt triggering Azure OpenAI's content management policy.",
        param: "prompt",
        code: "content_filter",
        status: 400,
      },
    },
    400,
  ),
  overflow: (sent, limit) =>
    `This model's maximum context length is ${limit} tokens. However, your messages resulted in ${sent} tokens. Please reduce the length of the messages.`,
  error: (status, message) => ({
    error: { message, type: status < 500 ? "invalid_request_error" : "server_error", param: null, code: null },
  }),
  *problems({ messages, tools = [] }) {
    for (const { function: tool } of tools)
      if (!TOOL_NAME.test(tool.name)) yield "Invalid 'tools[0].function.name': string does not match pattern.";
    let open: string[] = [];
    let before = "system";
    for (const { role, content, tool_calls: calls = [], tool_call_id: answered } of messages) {
      if (role === "tool") {
        if (!open.includes(answered))
          yield "Invalid parameter: messages with role 'tool' must be a response to a preceeding message with 'tool_calls'.";
        open = open.filter((id) => id !== answered);
      } else {
        if (open.length > 0) yield unanswered(open);
        if (role === "user" && before === "tool") yield "Unexpected role 'user' after role 'tool'";
        if (role !== "system" && (role === before || (role === "assistant" && before === "system")))
          yield "Conversation roles must alternate user/assistant/user/assistant/...";
        open = calls.map(({ id }) => id);
      }
      for (const { id, function: called } of calls) {
        if (!/^[a-zA-Z0-9]{9}$/.test(id)) yield `Tool call id was ${id} but must be a-z, A-Z, 0-9, with a length of 9.`;
        if (!TOOL_NAME.test(called.name))
          yield "Invalid 'messages[1].tool_calls[0].function.name': string does not match pattern.";
      }
      if (calls.length === 0) yield* contentProblems(content);
      before = role;
    }
    if (open.length > 0) yield unanswered(open);
    if (before !== "user" && before !== "tool") yield `Expected last role User or Tool but got ${before}`;
  },
  asked: ({ messages, tools }) => ({
    lastUserText: messages.map(({ role, content }) => (role === "user" ? textOf(content) : "")).findLast(Boolean) ?? "",
    afterResults: messages.at(-1).role === "tool",
    hasTools: Boolean(tools),
  }),
  stream: ({ text, calls, isCapped, tokens }) => ({
    body: [
      { id: "chatcmpl-1", model: "strict-1", ...chunk({ role: "assistant", content: text }) },
      ...calls.map(({ id, name, args }, index) =>
        chunk({ tool_calls: [{ index, id, type: "function", function: { name, arguments: JSON.stringify(args) } }] }),
      ),
    ],
    end: [
      chunk({}, isCapped ? "length" : calls.length > 0 ? "tool_calls" : "stop"),
      {
        choices: [],
        usage: { prompt_tokens: tokens, completion_tokens: OUTPUT_TOKENS, total_tokens: tokens + OUTPUT_TOKENS },
      },
    ],
  }),
};

function unanswered(ids: string[]): string {
  return `An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'. The following tool_call_ids did not have response messages: ${ids.join(", ")}`;
}

function piecesOf(content) {
  return Array.isArray(content) ? content : [{ type: "text", text: content ?? "" }];
}

function textOf(content): string {
  return piecesOf(content)
    .flatMap(({ text }) => text ?? [])
    .join("\n\n");
}

function* contentProblems(content): Generator<string> {
  for (const { type, text, image_url, file, input_audio } of piecesOf(content)) {
    if (type === "text" && !text.trim()) yield "Invalid request: the message must not be empty";
    if (image_url && !isUrlOf(WEB_IMAGES, image_url.url))
      yield "You uploaded an unsupported image. Please make sure your image has of one the following formats: ['png', 'jpeg', 'gif', 'webp'].";
    if (file && !isUrlOf(["application/pdf"], file.file_data)) yield "The uploaded file could not be processed.";
    if (input_audio?.data === "") yield "Invalid 'input_audio.data': empty string.";
  }
}
