import { generate } from "../../generator/generate.js";
import { packageFile } from "../../runtime/machine/package-file.js";

export const folders = { spec: "spec", generated: "generated" };

export function generateText(text: string) {
  const read = (path: string) => (path === "spec/app.agent.yaml" ? Buffer.from(text) : "there is no such file");
  return generate(["spec/app.agent.yaml"], { dir: packageFile("project"), folders, read });
}
