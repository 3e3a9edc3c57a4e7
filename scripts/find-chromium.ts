import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

/** The browser that the playground is tested and timed in: `CHROMIUM_PATH`, or else the first on `PATH`. */
export function findChromium(): string | undefined {
  const onPath = (process.env.PATH ?? "")
    .split(delimiter)
    .flatMap((folder) => ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)));
  return process.env.CHROMIUM_PATH ?? onPath.find((path) => existsSync(path));
}
