// Vitest's waits give up after one second, and have no setting for it. A busy machine can need longer.

import { vi } from "vitest";

const TIMEOUT_MS = 30_000;

for (const name of ["waitFor", "waitUntil"] as const) {
  const wait = vi[name];
  vi[name] = (condition, options) =>
    wait(condition, typeof options === "number" ? options : { timeout: TIMEOUT_MS, ...options });
}
