import { expect, test } from "vitest";
import { samplesOf } from "../support/manual.js";
import { LinkedReader } from "../support/reader.js";
import { browser } from "./chromium.js";

test("the how-to's chat page does what its steps say", { timeout: 200_000 }, async () => {
  const reader = new LinkedReader();
  const steps = samplesOf("docs/how-to/add-a-chat.md");
  await reader.follow(
    steps.slice(
      0,
      steps.findIndex(({ code }) => code.startsWith("curl")),
    ),
  );
  reader.folder.edit("tsconfig.json", '"src"]', '"src", "web"]');
  reader.folder.edit("tsconfig.json", '"lib": [', '"jsx": "react-jsx", "skipLibCheck": true, "lib": ["dom", ');
  expect(reader.folder.tsc()).toMatchObject({ status: 0, stdout: "" });

  const page = await browser.newPage();
  const send = async (text: string, reply: string) => {
    await page.getByLabel("Message").fill(text);
    await page.getByRole("button", { name: "Send" }).click();
    await page.getByText(reply).waitFor();
  };
  await page.goto(await reader.withPorts("http://127.0.0.1:3000"));
  await send("Hello", "Which order shall I cancel?");
  await send("Cancel A-7", 'Allow cancel_order {"id":"A-7"}?');
  await page.reload();
  await page.getByRole("button", { name: "Approve" }).click();
  await page.getByText('{"result":"Order A-7 is cancelled."}').waitFor();

  await page.getByRole("link", { name: "New chat" }).click();
  await page.getByText("Cancel A-7").waitFor({ state: "detached" });
  await send("Hello", "Which order shall I cancel?");
});
