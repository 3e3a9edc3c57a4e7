import { content, inlineData, modelAgent, pythonTool } from "adk-gen";
import { describe, expect, test } from "vitest";
import { runnerOf } from "../support/agents.js";
import { STRICT_APIS, strictProvider } from "../support/strict-providers.js";

const PHOTO = Buffer.from("\x89PNG\r\n\x1a\nphoto", "latin1");
const CHART = Buffer.from("\x89PNG\r\n\x1a\nchart", "latin1");
const DRAW = { name: "python", args: { code: "open('/artifacts/c.png', 'wb').write(b'\\x89PNG\\r\\n\\x1a\\nchart')" } };

/** Attaches a photo and a workbook, has a chart drawn, and says hello. Gives the images of each request. */
async function imagesSent(api, readsImages: boolean) {
  const replies = [{ calls: [DRAW] }, { text: "Drawn." }, { text: "Hello." }];
  const imagesOf = ({ body }) =>
    Object.entries({ PHOTO, CHART }).flatMap(([name, bytes]) =>
      JSON.stringify(body).includes(bytes.toString("base64")) ? name : [],
    );
  const { model, requests, refusals } = await strictProvider(api, {
    reply: () => (readsImages || imagesOf(requests.at(-1)).length === 0 ? replies.shift() : { status: 400 }),
  });
  const tools = [pythonTool({ name: "python", artifacts: "read-write" })];
  const runner = runnerOf(modelAgent({ name: "a", model, instruction: "Draw.", tools }));
  const files = [inlineData("image/png", PHOTO, "p.png"), inlineData("", Buffer.from("PK"), "q.xlsx")];
  expect((await runner.say(content("user", "Draw.", ...files))).text).toBe("Drawn.");
  expect([(await runner.say("Hi")).text, refusals]).toEqual(["Hello.", []]);
  expect(JSON.stringify(requests.at(-1).body)).toMatch(/artifacts\/p\.png.*artifacts\/q\.xlsx.*saved the image/);
  expect((await runner.events()).filter(({ actions }) => actions.compaction)).toEqual([]);
  return requests.map(imagesOf);
}

describe.each(STRICT_APIS)("over %s", (api) => {
  test("a model gets the notes, and the images that were attached or drawn", async () => {
    expect(await imagesSent(api, true)).toEqual([["PHOTO"], ["PHOTO", "CHART"], ["PHOTO", "CHART"]]);
  });

  test("one that refuses images is offered each once, and goes on with the notes", async () => {
    expect(await imagesSent(api, false)).toEqual([["PHOTO"], [], ["CHART"], [], []]);
  });
});
