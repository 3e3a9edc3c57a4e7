import { crc32 } from "node:zlib";
import { createAmazonBedrock } from "@ai-sdk/amazon-bedrock";
import { json } from "../loopback.js";
import { isOfType, TOOL_NAME } from "../strict/rules.js";
import { type Answer, KEY, type PackagedApi, USAGE } from "./api.js";

const ERROR_TYPES = { 400: "Validation", 403: "AccessDenied", 429: "Throttling", 503: "ServiceUnavailable" };
const usage = {
  inputTokens: USAGE.input - USAGE.cached,
  cacheReadInputTokens: USAGE.cached,
  outputTokens: USAGE.output,
  totalTokens: USAGE.input + USAGE.output,
};

export const signatureOf = (thought: string) => btoa(`signed ${thought}`);
const stopReasonOf = ({ reason, calls }: Answer) => reason ?? (calls ? "tool_use" : "end_turn");

/** Bedrock's Converse API. The credentials are made up, and given in full, so that none is looked for. */
export const bedrock: PackagedApi = {
  modelId: "anthropic.claude-sonnet-4-5-20250929-v1:0",
  capReason: "max_tokens",
  overflow: "Input is too long for requested model.",
  create: (baseURL, modelId) =>
    createAmazonBedrock({
      baseURL,
      region: "us-east-1",
      apiKey: "",
      accessKeyId: "AKIDLOOPBACK",
      secretAccessKey: "made-up",
      sessionToken: KEY,
    })(modelId),
  error: (status, message) =>
    json({ message }, status, {
      "x-amzn-errortype": `${ERROR_TYPES[status]}Exception:http://internal.amazon.com/coral/com.amazon.bedrock/`,
      "retry-after-ms": "0",
    }),
  isStream: ({ url }) => url.endsWith("/converse-stream"),
  *problems({ messages, toolConfig }) {
    let open: string[] = [];
    for (const [index, { role, content }] of messages.entries()) {
      if (role !== (index % 2 ? "assistant" : "user"))
        yield "A conversation must alternate between user and assistant roles.";
      if (content.length === 0) yield `The content field in the Message object at messages.${index} is empty.`;
      const answered = content.flatMap(({ toolResult }) => toolResult?.toolUseId ?? []);
      if (answered.join() !== open.join()) yield `Expected toolResult blocks at messages.${index}.content`;
      open = content.flatMap(({ toolUse }) => toolUse?.toolUseId ?? []);
      if (open.length > 0 && !toolConfig) yield "The toolConfig field must be defined when using toolUse blocks.";
      for (const block of content) yield* blockProblems(block);
    }
    if (messages.at(-1).role !== "user") yield "The last turn must be the user's.";
    for (const { toolSpec } of toolConfig?.tools ?? []) {
      if (toolSpec.inputSchema.json.type !== "object") yield "inputSchema.json.type must be one of: object.";
      if (Object.keys(toolSpec.inputSchema.json.properties ?? {}).some((key) => !/^[\w.-]{1,64}$/.test(key)))
        yield "Property keys should match pattern '^[a-zA-Z0-9_.-]{1,64}$'";
    }
  },
  whole(answer, ids) {
    const { thought, text, calls = [] } = answer;
    const content = [
      thought && { reasoningContent: { reasoningText: { text: thought, signature: signatureOf(thought) } } },
      text && { text },
      ...calls.map(({ name, args = "{}" }, at) => ({ toolUse: { toolUseId: ids[at], name, input: JSON.parse(args) } })),
    ].filter(Boolean);
    return { output: { message: { role: "assistant", content } }, stopReason: stopReasonOf(answer), usage };
  },
  stream(answer, ids) {
    const { thought, text, calls = [] } = answer;
    const blocks = [
      thought && {
        deltas: [{ text: thought }, { signature: signatureOf(thought) }].map((reasoningContent) => ({
          reasoningContent,
        })),
      },
      text && { deltas: text.split(/(?= )/).map((piece) => ({ text: piece })) },
      ...calls.map(({ name, args = "{}" }, at) => ({
        start: { toolUse: { toolUseId: ids[at], name } },
        deltas: [args.slice(0, 1), args.slice(1)].map((input) => ({ toolUse: { input } })),
      })),
    ].filter(Boolean);
    const body = blocks.flatMap(({ start, deltas }, contentBlockIndex) => [
      ...(start ? [frame("contentBlockStart", { contentBlockIndex, start })] : []),
      ...deltas.map((delta) => frame("contentBlockDelta", { contentBlockIndex, delta })),
      frame("contentBlockStop", { contentBlockIndex }),
    ]);
    return {
      type: "application/vnd.amazon.eventstream",
      body: [frame("messageStart", { role: "assistant" }), ...body],
      end: [frame("messageStop", { stopReason: stopReasonOf(answer) }), frame("metadata", { usage })],
      fault: frame("modelStreamErrorException", { message: "The model broke down." }, "exception"),
    };
  },
};

function* blockProblems({ text, toolUse, image, reasoningContent }): Generator<string> {
  if (text?.trim() === "") yield "The text field in the ContentBlock object is blank.";
  if (toolUse && !(TOOL_NAME.test(toolUse.name) && TOOL_NAME.test(toolUse.toolUseId)))
    yield "Member must satisfy regular expression pattern: [a-zA-Z0-9_-]+";
  if (image?.source.bytes && !isOfType(`image/${image.format}`, image.source.bytes)) yield "Could not process image";
  const reasoning = reasoningContent?.reasoningText;
  if (reasoning && reasoning.signature !== signatureOf(reasoning.text)) yield "Invalid `signature` in `thinking` block";
}

/** One message of AWS's binary event stream: two lengths and their checksum, headers, the payload and a checksum. */
function frame(name: string, payload: object, kind = "event"): Buffer {
  const STRING = 7;
  const headers = Buffer.concat(
    Object.entries({ ":message-type": kind, [`:${kind}-type`]: name, ":content-type": "application/json" }).map(
      ([key, value]) => Buffer.from([key.length, ...Buffer.from(key), STRING, 0, value.length, ...Buffer.from(value)]),
    ),
  );
  const body = Buffer.from(JSON.stringify(payload));
  const prelude = checked(Buffer.concat([uint32(16 + headers.length + body.length), uint32(headers.length)]));
  return checked(Buffer.concat([prelude, headers, body]));
}

function checked(bytes: Buffer): Buffer {
  return Buffer.concat([bytes, uint32(crc32(bytes))]);
}

function uint32(value: number): Buffer {
  return Buffer.from(value.toString(16).padStart(8, "0"), "hex");
}
