import { json } from "../loopback.js";
import { isOfType, OUTPUT_TOKENS, PAGE, type StrictApi, TOOL_NAME, WEB_IMAGES } from "./rules.js";

const MAX_IMAGE_CHARACTERS = 10 * 2 ** 20;

const error = (status: number, message: string) => ({
  type: "error",
  error: { type: status < 500 ? "invalid_request_error" : "api_error", message },
});

export const anthropic: StrictApi = {
  declaration: { provider: "anthropic", name: "strict" },
  variables: { url: "ANTHROPIC_BASE_URL", key: "ANTHROPIC_API_KEY" },
  brokenText: "The request body is not valid JSON: no low surrogate in string",
  filtered: json(error(400, "Output blocked by content filtering policy"), 400),
  overflow: (sent, limit) => `prompt is too long: ${sent} tokens > ${limit} maximum`,
  error,
  *problems({ messages, tools = [] }) {
    for (const { name, input_schema: schema } of tools) {
      if (!TOOL_NAME.test(name)) yield "tools.0.custom.name: String should match pattern '^[a-zA-Z0-9_-]{1,64}$'";
      if (Object.keys(schema?.properties ?? {}).some((key) => !/^[a-zA-Z0-9_.-]{1,64}$/.test(key)))
        yield "tools.0.custom.input_schema.properties: Property keys should match pattern '^[a-zA-Z0-9_.-]{1,64}$'";
      if (schema?.anyOf || schema?.oneOf || schema?.allOf)
        yield "tools.0.custom.input_schema: input_schema does not support oneOf, allOf, or anyOf at the top level";
    }
    yield* searchProblems(messages);
    let open: string[] = [];
    const used = new Set<string>();
    for (const [index, { content }] of messages.entries()) {
      if (content.length === 0) yield `messages.${index}: all messages must have non-empty content`;
      if (open.some((id) => !content.slice(0, open.length).some(({ tool_use_id }) => tool_use_id === id)))
        yield `messages.${index}: \`tool_use\` ids were found without \`tool_result\` blocks immediately after`;
      for (const block of content) {
        if (block.type === "tool_result" && !open.includes(block.tool_use_id))
          yield `messages.${index}: unexpected \`tool_use_id\` found in \`tool_result\` blocks`;
        if (block.type === "tool_use" && used.size === used.add(block.id).size)
          yield `messages.${index}: \`tool_use\` ids must be unique`;
        yield* blockProblems(block);
      }
      open = content.filter(({ type }) => type === "tool_use").map(({ id }) => id);
    }
    if (messages.at(-1)?.role !== "user")
      yield "This model does not support assistant message prefill. The conversation must end with a user message.";
  },
  asked: ({ messages, tools }) => ({
    lastUserText:
      messages
        .map(({ role, content }) => (role === "user" ? content.flatMap(({ text }) => text ?? []).join("\n\n") : ""))
        .findLast(Boolean) ?? "",
    afterResults: messages.at(-1).content.at(-1).type === "tool_result",
    hasTools: Boolean(tools),
  }),
  stream({ text, calls, isCapped, searches, tokens }) {
    const id = `srvtoolu_${tokens}`;
    const found = [{ type: "web_search_result", ...PAGE, encrypted_content: "pageForAnthropic" }];
    const citation = { type: "web_search_result_location", ...PAGE, encrypted_index: "1", cited_text: "High water" };
    const search = [
      {
        start: { type: "server_tool_use", id, name: "web_search", input: {} },
        deltas: [{ type: "input_json_delta", partial_json: '{"query":"tides"}' }],
      },
      { start: { type: "web_search_tool_result", tool_use_id: id, content: found }, deltas: [] },
    ];
    const said = [...(searches ? [{ type: "citations_delta", citation }] : []), { type: "text_delta", text }];
    const blocks = [
      ...(searches ? search : []),
      ...(text ? [{ start: { type: "text", text: "" }, deltas: said }] : []),
      ...calls.map(({ id, name, args }) => ({
        start: { type: "tool_use", id, name, input: {} },
        deltas: [{ type: "input_json_delta", partial_json: JSON.stringify(args) }],
      })),
    ];
    const usage = { input_tokens: tokens, output_tokens: 1 };
    const stop_reason = isCapped ? "max_tokens" : calls.length > 0 ? "tool_use" : "end_turn";
    return {
      body: [
        { type: "message_start", message: { id: "msg_1", model: "strict-1", content: [], usage } },
        ...blocks.flatMap(({ start, deltas }, index) => [
          { type: "content_block_start", index, content_block: start },
          ...deltas.map((delta) => ({ type: "content_block_delta", index, delta })),
          { type: "content_block_stop", index },
        ]),
      ],
      end: [
        { type: "message_delta", delta: { stop_reason }, usage: { output_tokens: OUTPUT_TOKENS } },
        { type: "message_stop" },
      ],
    };
  },
};

function* searchProblems(messages) {
  const open = new Map<string, number>();
  const pages = new Set<string>();
  for (const [index, { content }] of messages.entries()) {
    for (const [at, block] of content.entries()) {
      if (block.type === "server_tool_use") open.set(block.id, index);
      if (block.citations?.some(({ url }) => !pages.has(url))) yield "Could not find search result for citation index.";
      if (block.type !== "web_search_tool_result") continue;
      if (!open.delete(block.tool_use_id)) yield "unexpected `tool_use_id` found in `web_search_tool_result` blocks";
      if (content.slice(0, at).some(({ type }) => type === "tool_use"))
        yield `messages.${index}: \`tool_use\` ids were found without \`tool_result\` blocks immediately after`;
      for (const { url } of block.content) pages.add(url);
    }
  }
  if ([...open.values()].some((index) => index < messages.length - 2))
    yield "`web_search` tool use was found without a corresponding `web_search_tool_result` block";
}

function* blockProblems({ type, text, id, name, source }) {
  if (type === "text" && !text.trim()) yield "messages: text content blocks must contain non-whitespace text";
  if (type === "tool_use" && !/^[a-zA-Z0-9_-]+$/.test(id)) yield "tool_use.id: String should match pattern";
  if (type === "tool_use" && !(name.length > 0 && name.length <= 200))
    yield "tool_use.name: String should have at least 1 character and at most 200 characters";
  if (source?.type !== "base64") return;
  if (type === "image" && !WEB_IMAGES.includes(source.media_type))
    yield "image.source.base64.media_type: Input should be 'image/jpeg', 'image/png', 'image/gif' or 'image/webp'";
  if (!isOfType(source.media_type, source.data)) yield `The data does not match the media type ${source.media_type}`;
  if (type === "image" && source.data.length > MAX_IMAGE_CHARACTERS)
    yield `image exceeds 10 MB maximum: ${source.data.length} bytes > ${MAX_IMAGE_CHARACTERS} bytes`;
}
