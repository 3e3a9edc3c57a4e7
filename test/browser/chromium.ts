import { type Browser, chromium } from "playwright-core";
import { afterAll, beforeAll } from "vitest";
import { findChromium } from "../../scripts/find-chromium.js";

/** Open for as long as the tests of the file that imports it. */
export let browser: Browser;

beforeAll(async () => {
  const executablePath = findChromium();
  if (!executablePath) throw new Error("These tests need Chromium: put it on PATH, or set CHROMIUM_PATH.");
  browser = await chromium.launch({ executablePath });
});

afterAll(() => browser?.close());
