import { equal } from "node:assert/strict";
import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { chromium, type Page } from "playwright-core";
import { findChromium } from "../../scripts/find-chromium.js";
import { writeProject } from "../../test/support/server-project.js";
import { CLI, inScratchFolder, interleave, REPOSITORY, timed, timedNode } from "../measure.js";
import { whileStreaming, whileTyping } from "../playground/frames.js";
import { type REPLIES, startStreamingModel } from "../playground/streaming-model.js";
import { BOUND, type Row } from "../report.js";
import { sampleSpec } from "../sample-spec.js";

const SPEC = "spec/app.agent.yaml";
const FRAME_MS = 50;

export async function* suite(): AsyncIterable<Row> {
  yield* await inScratchFolder(async (dir) => {
    const [live, cold] = [join(dir, "live"), join(dir, "cold")];
    using model = await startStreamingModel();
    const models = `models:\n  local: { provider: openai, name: m, base_url: "${model.url}" }\n`;
    const spec = sampleSpec(0, 3).replace("openai/gpt-6-luna", "local") + models;
    for (const project of [live, cold]) writeProject(REPOSITORY, project, { [SPEC]: spec, "data/.keep": "" });
    const dev = spawn(process.execPath, [CLI, "dev", "--port", "0", "--store", "memory"], {
      cwd: live,
      stdio: ["ignore", "pipe", "ignore"],
    });
    try {
      const url = String((await once(dev.stdout, "data"))[0]).trim();
      return [await afterSaving(url, spec, live, cold), ...(await inBrowser(url))];
    } finally {
      dev.kill();
      await once(dev, "exit");
    }
  });
}

async function afterSaving(url: string, spec: string, live: string, cold: string): Promise<Row> {
  const statuses = (await fetch(new URL("/dev/status", url))).body?.pipeThrough(new TextDecoderStream()).getReader();
  let saves = 0;
  const times = await interleave(11, {
    ours: () =>
      timed(async () => {
        const mark = `Compute with Python, edit ${++saves}.`;
        writeFileSync(join(live, SPEC), spec.replace("Compute with Python.", mark));
        for (let seen = ""; !seen.includes(mark); ) {
          const read = await statuses?.read();
          if (!read?.value) throw new Error("the playground's status stream ended");
          seen += read.value;
        }
      }),
    theirs() {
      rmSync(join(cold, "generated"), { recursive: true, force: true });
      return timedNode([CLI, "build"], { cwd: cold }).ms;
    },
  }).finally(() => statuses?.cancel());
  const what = "From saving a spec to the playground serving it";
  return { what, unit: "ms", ...times, against: "a cold `build`", target: { timesBetter: 2 } };
}

async function inBrowser(url: string): Promise<Row[]> {
  const executablePath = findChromium();
  if (!executablePath) {
    console.error("Skipping the playground's page: there is no Chromium on PATH or in CHROMIUM_PATH.");
    return [];
  }
  await using browser = await chromium.launch({ executablePath });
  const page = await browser.newPage();
  return [await whenOpening(page, url), ...(await longestFrames(page, url))];
}

/** Resolves to the address of a new session, which has four events for each turn. */
async function sessionOf(page: Page, url: string, turns: number): Promise<string> {
  const data = { sessionId: randomUUID(), events: Array.from({ length: turns }, (_, turn) => eventsOf(turn)).flat() };
  equal((await page.request.post(new URL("/apps/app/users/local/sessions", url).href, { data })).status(), 200);
  return new URL(`/#app=app&session=${data.sessionId}`, url).href;
}

async function whenOpening(page: Page, url: string): Promise<Row> {
  const opening = async (turns: number): Promise<() => Promise<number>> => {
    const address = await sessionOf(page, url, turns);
    return async () => {
      await page.goto("about:blank");
      await page.goto(address, { waitUntil: "commit" });
      // The page's own clock, at the first frame that shows the last answer.
      return page.evaluate<number>(`new Promise(function look(done) {
        const isShown = document.body?.textContent.includes("Answer ${turns - 1}");
        requestAnimationFrame(() => (isShown ? setTimeout(() => done(performance.now())) : look(done)));
      })`);
    };
  };
  const times = await interleave(7, { ours: await opening(500), theirs: await opening(5) });
  const what = "Opening the playground on a session of 2,000 events";
  return { what, unit: "ms", ...times, against: "on one of 20", target: { timesAtMost: 3 } };
}

async function longestFrames(page: Page, url: string): Promise<Row[]> {
  const streaming = (reply: keyof typeof REPLIES) => async (): Promise<number> => {
    await page.goto("about:blank");
    await page.goto(await sessionOf(page, url, 500));
    await page.getByText("Answer 499").waitFor();
    return whileStreaming(page, reply);
  };
  const typing = (): Promise<number> => whileTyping(page);
  // Typing is measured on the page that the row before it has left.
  const cases = [
    ["streaming 4,000 characters", streaming("short")],
    ["typing", typing],
    ["streaming 40,000 characters of sections", streaming("sections")],
    ["typing beneath those", typing],
    ["streaming 40,000 characters of one table", streaming("table")],
    ["streaming 40,000 characters of one list", streaming("list")],
    ["streaming 40,000 characters of one block of code", streaming("code")],
  ] as const;
  const rows: Row[] = [];
  for (const [doing, measure] of cases) {
    const { ours } = await interleave(3, { ours: measure });
    const what = `The longest frame, ${doing}`;
    rows.push({ what, unit: "ms", ours, against: BOUND, theirs: [FRAME_MS], target: { timesAtMost: 1 } });
  }
  return rows;
}

function eventsOf(turn: number): object[] {
  const call = { id: `c${turn}`, name: "python" };
  const said = (author: string, part: object): object => {
    const role = author === "user" || "functionResponse" in part ? "user" : "model";
    return { author, content: { role, parts: [part] } };
  };
  return [
    said("user", { text: `Question ${turn}` }),
    said("analyst", { functionCall: { ...call, args: { code: "for x in range(2):\n    print(x)" } } }),
    said("analyst", { functionResponse: { ...call, response: { status: "success", stdout: "0\n1", stderr: "" } } }),
    said("analyst", { text: `**Answer** ${turn}\n\n- a\n- b` }),
  ];
}
