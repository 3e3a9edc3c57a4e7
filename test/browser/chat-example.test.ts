import { readFileSync } from "node:fs";
import { Runner } from "adk-gen";
import { build } from "esbuild";
import { expect, onTestFinished, test, vi } from "vitest";
import { packageFile } from "../../runtime/machine/package-file.js";
import { calls, scripted, tool } from "../support/agents.js";
import { Folder } from "../support/scratch.js";
import { served } from "../support/served.js";
import { browser } from "./chromium.js";

/** The example's server, and a page on it whose user has signed in. */
async function started() {
  const example = new Folder(packageFile("."), "examples/chat/server.ts");
  const { output } = example.start([], { NODE_OPTIONS: "--import tsx", PORT: "0", PASSWORD: "open" });
  const url = await vi.waitUntil(() => /http:\S+/.exec(output.stdout)?.[0], 50_000);

  async function signedIn(name: string) {
    const page = await browser.newPage();
    const thrown = [];
    page.on("pageerror", (error) => thrown.push(error));
    onTestFinished(() => void expect(thrown).toEqual([]));
    await page.goto(url);
    await page.getByLabel("Name").fill(name);
    await page.getByLabel("Password").fill("open");
    await page.getByRole("button", { name: "Sign in" }).click();
    await page.getByLabel("Message").waitFor();
    return page;
  }

  const page = await signedIn("first");
  const press = (name: string) => page.getByRole("button", { name }).click();
  const say = (text: string) =>
    page
      .getByLabel("Message")
      .fill(text)
      .then(() => press("Send"));
  return { url, signedIn, page, press, say };
}

test("the React example chats, regenerates, charts a CSV, refunds once approved, and survives reloads", async () => {
  const { url, signedIn, page, press, say } = await started();
  const refunds = async () => (await (await page.request.get(`${url}/account`)).json()).refunds;
  async function expectSameAfterReload() {
    await page.getByRole("button", { name: "Regenerate" }).waitFor();
    const before = await page.locator("main").innerHTML();
    await page.reload();
    await expect.poll(() => page.locator("main").innerHTML(), { timeout: 10_000 }).toBe(before);
  }

  await say("Hello");
  await page.getByText("Greeting 1.").waitFor();
  await press("Regenerate");
  await page.getByText("Greeting 2.").waitFor();
  expect(await page.locator("article").count()).toBe(2);

  // This is how Excel saves one, and the type that browsers on Windows give it.
  const buffer = Buffer.from("\ufeffregion,amount\r\nSüd,30\r\nNord,12\r\n");
  await page.getByLabel("Files").setInputFiles({ name: "sales.csv", mimeType: "application/vnd.ms-excel", buffer });
  await say("Chart this");
  await page.getByText("The total is 42.").waitFor();
  expect(await page.getByAltText("chart.svg").evaluate((image) => image.decode().then(() => image.naturalWidth))).toBe(
    300,
  );

  // The page had the browser's type, and the server keeps the right one.
  await page.getByRole("button", { name: "Regenerate" }).waitFor();
  await page.reload();
  expect(await page.getByText("sales.csv").getAttribute("href")).toBe(
    `data:text/csv;base64,${buffer.toString("base64")}`,
  );

  await say("Please refund A6");
  await page.getByRole("button", { name: "Approve" }).waitFor();
  await say("Never mind");
  await page.getByText("Greeting 3.").waitFor();
  expect(await page.getByRole("button", { name: "Approve" }).count()).toBe(0);
  await expectSameAfterReload();

  await say("Please refund A7");
  await page.getByRole("button", { name: "Approve" }).waitFor();
  await page.reload();
  expect(await refunds()).toEqual([]);
  await press("Approve");
  await page.getByText("Refunded A7 to first.").waitFor();
  expect(await refunds()).toEqual(["A7"]);
  await expectSameAfterReload();

  expect(await (await signedIn("second")).locator("article").count()).toBe(0);
  expect((await fetch(`${url}/agents/apps/shop/chat/main`)).status).toBe(401);
});

const countTo = (last: number) => Array.from({ length: last }, (_, index) => `${index + 1} `).join("");

test("the React example goes on with a turn after a reload", async () => {
  const { page, say } = await started();
  await say("Count to 60");
  await page.getByText("1 2 3").waitFor();
  const resumed = page.waitForResponse(/\/stream$/);
  await page.reload();
  expect((await resumed).status()).toBe(200);
  await page.getByText("59 60").waitFor();
  await page.getByRole("button", { name: "Regenerate" }).waitFor();
  expect(await page.locator("article").allTextContents()).toEqual(["Count to 60", countTo(60)]);
});

test("the React example's Stop ends the turn on the server, also after a reload", async () => {
  const { page, press, say } = await started();
  await say("Count to 100000");
  await page.getByText("1 2 3").waitFor();
  await page.reload();
  await page.getByText("1 2 3").waitFor();
  const stopped = page.waitForResponse((response) => response.request().method() === "DELETE");
  await press("Stop");
  expect((await stopped).status()).toBe(204);
  const resumed = page.waitForResponse(/\/stream$/);
  await page.reload();
  expect((await resumed).status()).toBe(204);
  await say("Hello");
  await page.getByText("Greeting 1.").waitFor();
  const kept = await page.locator("article").nth(1).textContent();
  expect(kept.trim()).toBe(countTo(kept.trim().split(" ").length).trim());
});

test("the manual's page chats, and approves a call after a reload", async () => {
  const [contents] = /(?<=^```tsx\n).*?(?=^```$)/ms.exec(readFileSync(packageFile("docs/use-chat.md"), "utf8"));
  const stdin = { contents, loader: "tsx", resolveDir: packageFile(".") } as const;
  const { outputFiles } = await build({ stdin, bundle: true, format: "esm", jsx: "automatic", write: false });
  const agent = scripted("a", [calls("pay"), calls("pay"), { text: "Paid." }], {
    tools: [tool("pay", () => 1, { approval: "always" })],
  });
  const fallback = ({ url }: Request) =>
    url.endsWith(".js")
      ? new Response(outputFiles[0].text, { headers: { "content-type": "text/javascript" } })
      : new Response('<body><script type="module" src="page.js"></script>', {
          headers: { "content-type": "text/html" },
        });
  const { url } = await served(agent, { runners: [new Runner({ appName: "support", agent })], fallback });
  const page = await browser.newPage();
  await page.goto(url);
  await page.getByRole("textbox").fill("Pay");
  await page.keyboard.press("Enter");
  await page.getByText("Approve").waitFor();
  await page.getByRole("textbox").fill("Again");
  await page.keyboard.press("Enter");
  await page.locator("p:has-text('Again') + button").waitFor();
  expect(await page.getByText("Approve").count()).toBe(1);
  await page.reload();
  await page.getByText("Approve").click();
  await expect.poll(() => page.locator("p").allTextContents(), { timeout: 10_000 }).toEqual(["Pay", "Again", "Paid."]);
});
