import { events } from "../loopback.js";
import { isOfType, OUTPUT_TOKENS, PAGE, type StrictApi } from "./rules.js";

const NAME = /^[a-zA-Z_][a-zA-Z0-9_.:-]{0,127}$/;
const MEDIA = /^(image\/(png|jpeg|webp|heic|heif)|audio\/.+|video\/.+|text\/.+|application\/pdf)$/;

export const gemini: StrictApi = {
  declaration: { provider: "gemini", name: "strict" },
  variables: { url: "GOOGLE_GEMINI_BASE_URL", key: "GOOGLE_API_KEY" },
  brokenText: "Invalid JSON payload received. Invalid unicode code point.",
  filtered: events([{ promptFeedback: { blockReason: "PROHIBITED_CONTENT" }, usageMetadata: { promptTokenCount: 9 } }]),
  overflow: (sent, limit) => `The input token count (${sent}) exceeds the maximum number of tokens allowed (${limit}).`,
  error: (code, message) => ({ error: { code, message, status: code < 500 ? "INVALID_ARGUMENT" : "INTERNAL" } }),
  *problems({ contents, tools = [], toolConfig }) {
    if (
      tools.length > 1 &&
      tools.some(({ googleSearch }) => googleSearch) &&
      !toolConfig?.includeServerSideToolInvocations
    )
      yield "Please enable tool_config.include_server_side_tool_invocations to use Built-in tools with Function calling.";
    for (const { name } of tools.flatMap(({ functionDeclarations = [] }) => functionDeclarations))
      if (!NAME.test(name)) yield "Invalid function name. Must start with a letter or an underscore.";
    let before = { role: "model", calls: 0 };
    for (const { role, parts } of contents) {
      const calls = parts.filter(({ functionCall }) => functionCall);
      const results = parts.filter(({ functionResponse }) => functionResponse);
      if (parts.length === 0) yield "contents.parts must not be empty.";
      if (calls.length > 0 && before.role !== "user")
        yield "Please ensure that function call turn comes immediately after a user turn or after a function response turn.";
      if (calls.length > 0 && !calls[0].thoughtSignature)
        yield "Function call is missing a thought_signature in functionCall parts.";
      if (results.length > 0 && before.calls === 0)
        yield "Please ensure that function response turn comes immediately after a function call turn.";
      if (before.calls > 0 && (results.length !== before.calls || parts.length !== before.calls))
        yield "Please ensure that the number of function response parts is equal to the number of function call parts of the function call turn.";
      for (const part of parts) yield* partProblems(part);
      before = { role, calls: calls.length };
    }
    if (before.role !== "user") yield "Requests ending with a model turn are not supported.";
  },
  asked: ({ contents, tools }) => ({
    lastUserText:
      contents
        .map(({ role, parts }) => (role === "user" ? parts.flatMap(({ text }) => text ?? []).join("\n\n") : ""))
        .findLast(Boolean) ?? "",
    afterResults: Boolean(contents.at(-1).parts[0].functionResponse),
    hasTools: Boolean(tools),
  }),
  stream({ text, calls, isCapped, searches, tokens }) {
    const chunk = (parts: object[], more = {}) => ({
      candidates: [{ content: { role: "model", parts }, ...more }],
      usageMetadata: {
        promptTokenCount: tokens,
        candidatesTokenCount: OUTPUT_TOKENS,
        totalTokenCount: tokens + OUTPUT_TOKENS,
      },
      responseId: "r1",
      modelVersion: "strict-1",
    });
    const made = calls.map(({ name, args }) => ({ functionCall: { name, args }, thoughtSignature: "c2ln" }));
    const search = [
      { toolCall: { id: "s1", toolType: "GOOGLE_SEARCH_WEB", args: { queries: ["tides"] } }, thoughtSignature: "c2ln" },
      {
        toolResponse: { id: "s1", toolType: "GOOGLE_SEARCH_WEB", response: { found: "pageForGemini" } },
        thoughtSignature: "c2ln",
      },
    ];
    const groundingMetadata = { groundingChunks: [{ web: { uri: PAGE.url, title: PAGE.title } }] };
    return {
      body: [searches ? chunk([...search, { text }, ...made], { groundingMetadata }) : chunk([{ text }, ...made])],
      end: [chunk([{ text: "" }], { finishReason: isCapped ? "MAX_TOKENS" : "STOP" })],
    };
  },
};

function* partProblems({ text, thoughtSignature, functionCall, functionResponse, inlineData, fileData }) {
  if (text === "" && !thoughtSignature) yield "Unable to submit request because it must have a text parameter.";
  if ((functionCall ?? functionResponse)?.name === "") yield "function_response.name: Name cannot be empty.";
  if (functionResponse && JSON.stringify(functionResponse.response).match(/[{,]"\$ref":/))
    yield "The referenced name in function_response.response does not match to a display_name in the function_response.parts.";
  const { mimeType } = inlineData ?? fileData ?? {};
  if (mimeType !== undefined && !MEDIA.test(mimeType)) yield `Unsupported MIME type: ${mimeType}`;
  if (inlineData && !isOfType(mimeType, inlineData.data)) yield "Unable to process input image.";
}
