import { pythonTool } from "adk-gen";
import { scripted } from "../support/agents.js";
import { S } from "../support/served.js";

export const A = `${S}/artifacts`;
export const DONE = { text: "Done" };
export const ADDRESS = { userId: "u", sessionId: "s" };

export const analyst = () =>
  scripted("a", [DONE, DONE], { tools: [pythonTool({ name: "python", artifacts: "read-write" })] });
export const blob = (bytes: string | Buffer, mimeType = "text/plain") => ({
  inlineData: { mimeType, data: Buffer.from(bytes).toString("base64") },
});

export function formOf(json: object | undefined, ...files: File[]) {
  const body = new FormData();
  if (json) body.append("request", JSON.stringify(json));
  for (const file of files) body.append("file", file);
  return { method: "POST", body };
}
