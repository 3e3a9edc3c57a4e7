import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** From Node 22 on, the commands that tests start share their compiled code for the length of a run. */
export default function setup(): () => void {
  const folder = mkdtempSync(join(tmpdir(), "adk-gen-compiled-"));
  process.env.NODE_COMPILE_CACHE = folder;
  return () => rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
}
