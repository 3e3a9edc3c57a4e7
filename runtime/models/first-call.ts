import type { Llm, LlmCallOptions, LlmRequest, LlmResponse } from "../core/llm.js";

type Generate = Llm["generateContent"];

/** A model's `generateContent`, whose code is loaded when it is first called. A load that fails is tried again. */
export function loadedOnFirstCall(load: () => Promise<Generate>): Generate {
  let generate: Generate | undefined;
  async function* firstCall(request: LlmRequest, options: LlmCallOptions): AsyncIterable<LlmResponse> {
    generate ??= await load();
    yield* generate(request, options);
  }
  return (request, options) => (generate ?? firstCall)(request, options);
}
