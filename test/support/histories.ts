import type { Content, JsonObject, LlmResponse } from "adk-gen";

/** The start of a file of each type, as base64. */
export const PNG = btoa("\x89PNG\r\n\x1a\n");
export const JPEG = btoa("\xff\xd8\xff\xe0");
export const HEIC = btoa("\0\0\0\x18ftypheic");
export const PDF = btoa("%PDF-1.7");

const replay = { source: "openai responses", model: "gpt", data: { encrypted_content: "sealed" } };

/** Another provider's history: it starts and ends with the model, and has empty turns and results out of order. */
export const foreignHistory: Content[] = [
  { role: "model", parts: [{ text: "Welcome" }] },
  { role: "user", parts: [{ text: "Look" }, { inlineData: { mimeType: "application/pdf", data: PDF } }] },
  { role: "model", parts: [] },
  { role: "model", parts: [{ text: "Hmm", thought: true, replay }, { text: "" }] },
  { role: "user", parts: [{ text: " " }] },
  {
    role: "model",
    parts: [
      { text: "Hmm", thought: true, replay },
      { functionCall: { id: "adk-1", name: "plot", args: { n: 1 } }, providerCallId: "call_1", replay },
      { functionCall: { id: "adk-2", name: "plot", args: { n: 2 } }, providerCallId: "call_2", replay },
    ],
  },
  {
    role: "tool",
    parts: [
      { functionResponse: { id: "adk-2", name: "plot", response: { result: "drawn" } } },
      { inlineData: { mimeType: "image/png", data: PNG } },
    ],
  },
  { role: "tool", parts: [{ functionResponse: { id: "adk-1", name: "plot", response: { error: "denied" } } }] },
  { role: "model", parts: [{ text: "Done" }] },
];

/** A question, the reply as the runtime stores it, and a result for each of its calls. */
export function answered(
  question: string,
  { content }: { content?: LlmResponse["content"] },
  results: JsonObject[],
): Content[] {
  const parts = structuredClone(content.parts).map((part, index) =>
    part.functionCall
      ? {
          ...part,
          providerCallId: part.functionCall.id,
          functionCall: { args: {}, ...part.functionCall, id: `adk-${index}` },
        }
      : (part as Content["parts"][number]),
  );
  const responses = parts
    .filter(({ functionCall }) => functionCall)
    .map(({ functionCall: { id, name } }, index) => ({ functionResponse: { id, name, response: results[index] } }));
  return [
    { role: "user", parts: [{ text: question }] },
    { role: "model", parts },
    { role: "tool", parts: responses },
  ];
}
