import { expect, onTestFinished, test, vi } from "vitest";
import { packageFile } from "../../runtime/machine/package-file.js";
import { Folder } from "../support/scratch.js";
import { browser } from "./chromium.js";

test("the React example chats, regenerates, charts a CSV, refunds once approved, and survives reloads", async () => {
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
