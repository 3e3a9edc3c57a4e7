import type { BrowserContextOptions, Locator, Page } from "playwright-core";
import { expect, onTestFinished, vi } from "vitest";
import { scratchProject } from "../support/scratch.js";
import { browser } from "./chromium.js";

export const SPEC = "spec/desk.agent.yaml";

const FILES = {
  [SPEC]: `version: 1
root: desk
defaults: { model: openai/unused }
state:
  refunded: { type: number, default: 0 }
functions:
  refund: { description: Refund an order., params: { amount: number }, returns: number, approval: always }
  chart: { description: Draw a chart., params: { colour: string }, returns: string }
sandboxes:
  python: { artifacts: read-write }
agents:
  desk: { instruction: Help., tools: [python, refund, chart], transfer: [billing] }
  billing: { description: Handles bills., instruction: Bill., hooks: { after_model: [count] } }
`,
  "spec/desk.handlers.ts": `export default {
  refund: ({ amount }, ctx) => (ctx.state.update("refunded", (sum) => sum + amount), amount),
  count: (response) => ({ ...response, usage: { promptTokenCount: 1200, candidatesTokenCount: 5 } }),
  async chart({ colour }, ctx) {
    const data = btoa('<svg xmlns="http://www.w3.org/2000/svg" width="120" height="60"><circle cx="60" cy="30" r="25" fill="' + colour + '"/></svg>');
    await ctx.artifacts.save("charts/sales.svg", { inlineData: { mimeType: "image/svg+xml", data } });
    return "drawn";
  },
};`,
  "spec/slow.agent.yaml":
    "version: 1\nstate:\n  customer: string\n  seats: integer\nagents:\n  slow: { custom: true }\n",
  "spec/slow.handlers.ts": `import { existsSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
const said = (text) => ({ role: "model", parts: [{ text }] });
export default {
  async *slow(ctx) {
    yield { content: said("Hello, "), partial: true };
    yield { content: said(ctx.state.get("customer")), partial: true };
    while (!existsSync("go")) await setTimeout(20, undefined, { signal: ctx.signal });
    yield { content: said("Hello, and goodbye.") };
  },
};`,
};

/** Serves a project with `adk-gen dev`, and a script in place of its models, and opens it. */
export function openPlayground(script: object, options: BrowserContextOptions = {}, files: object = FILES) {
  const flags = ["--store", "memory", "--script", "script.yaml"];
  return openDev({ ...files, "script.yaml": JSON.stringify(script) }, flags, options);
}

/** Serves a project with `adk-gen dev` and opens it. The test fails if any tab throws or breaks its policy. */
export async function openDev(files: object, flags: string[], options: BrowserContextOptions = {}) {
  const project = scratchProject({ ...files });
  const start = async (port: string) => {
    const server = project.start(["dev", "--port", port, ...flags], { ADK_GEN_TOKEN: "meant-for-serve" });
    const url = await vi.waitUntil(() => /(http:\S+?)\/?\n/.exec(server.output.stdout)?.[1], { timeout: 40_000 });
    return { server, url };
  };
  const { server, url } = await start("0");
  const context = await browser.newContext(options);
  context.setDefaultTimeout(20_000);
  const faults: string[] = [];
  context.on("weberror", (fault) => faults.push(fault.error().message));
  context.on("console", (line) => line.text().includes("Content Security Policy") && faults.push(line.text()));
  onTestFinished(async () => {
    await context.close();
    expect(faults).toEqual([]);
  });
  const openTab = async (address = url) => {
    const tab = controlsOf(await context.newPage());
    await tab.page.goto(address);
    await tab.message.waitFor();
    return tab;
  };
  const startAgain = () => start(new URL(url).port);
  return { project, server, url, openTab, startAgain, ...(await openTab()) };
}

function controlsOf(page: Page) {
  const message = page.getByRole("textbox", { name: "Message" });
  const button = (name: string) => page.getByRole("button", { name, exact: true });
  const say = async (text: string) => {
    await message.fill(text);
    await button("Send").and(page.locator('[aria-disabled="false"]')).waitFor();
    await message.press("Enter");
  };
  return { page, message, button, say, log: page.getByRole("log") };
}

export function textOf(locator: Locator) {
  return expect.poll(() => locator.innerText(), { timeout: 20_000 });
}
