import { providerModel } from "adk-gen";
import { loopback, type Reply } from "./loopback.js";

export const KEY = "sk-test-0123456789";

/** A model of OpenAI's own, pointed at loopback by the SDK's variable. */
export async function openAi(declaration, ...replies: Reply[]) {
  const { url, requests } = await loopback(...replies);
  const env = { OPENAI_BASE_URL: url, OPENAI_API_KEY: KEY, OLLAMA_HOST: url.replace("http://", "") };
  return { model: providerModel({ provider: "openai", name: "m", ...declaration }, { env }), requests };
}

export const chunk = (delta, finish_reason = null) => ({ choices: [{ index: 0, delta, finish_reason }] });

export const completion = (message, finish_reason = "stop") => ({ choices: [{ index: 0, message, finish_reason }] });

export const response = (output, more = {}) => ({ status: "completed", output, ...more });

export const message = (text, more = {}) => ({
  type: "message",
  id: "msg_1",
  content: [{ type: "output_text", text }],
  ...more,
});
