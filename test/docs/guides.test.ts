import { describe, expect, test } from "vitest";
import { events, listening } from "../support/loopback.js";
import { GUIDES, samplesOf } from "../support/manual.js";
import { isServer, LinkedReader } from "../support/reader.js";

const HELLO = { candidates: [{ content: { role: "model", parts: [{ text: "Hello." }] }, finishReason: "STOP" }] };

describe.skipIf(process.platform === "win32")("a reader completes", () => {
  test.for(GUIDES)("%s with no key, and then with a model", { timeout: 300_000 }, async (page) => {
    const gemini = await listening(events([HELLO]));
    const reader = new LinkedReader({ GOOGLE_GEMINI_BASE_URL: gemini.url });
    const project = reader.folder;
    // The project `package` runs the step that installs the packed package.
    const steps = samplesOf(page).filter(({ prose }) => !prose.includes("## Start a project"));
    const withModel = steps.splice(steps.findIndex(({ prose }) => prose.includes("## Use a real model")));

    await reader.follow(steps);
    expect(project.tsc()).toMatchObject({ status: 0, stdout: "" });
    expect(gemini.requests).toEqual([]);

    await reader.follow(withModel);
    // A server calls its model only once it is sent a message.
    if (isServer(withModel[0].prose))
      await reader.follow([{ ...steps.findLast(({ code }) => code.includes(" -d ")), prose: "" }]);
    expect(gemini.requests.map(({ headers }) => headers["x-goog-api-key"])).toEqual(["your-key"]);
  });
});
