import { execFileSync } from "node:child_process";
import { copyFileSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

const folder = mkdtempSync(join(tmpdir(), "tzdata-"));
try {
  execFileSync("pip", ["download", "--no-deps", "--only-binary=:all:", "--dest", folder, "tzdata"], {
    stdio: "inherit",
  });
  const [wheel] = readdirSync(folder);
  if (!wheel) throw new Error("pip saved no wheel of tzdata");
  copyFileSync(join(folder, wheel), "vendor/tzdata.zip");
} finally {
  rmSync(folder, { recursive: true });
}
