import { readFileSync } from "node:fs";
import { packageFile } from "../../runtime/machine/package-file.js";

export const ANALYST = "spec/analyst.agent.yaml";
export const ANALYST_SCRIPT = "spec/scripts/best-region.yaml";

/** The analyst example's files, by path. */
export function analystFiles() {
  const paths = [ANALYST, ANALYST_SCRIPT, "spec/analyst.handlers.ts", "spec/data/sales.csv"];
  return Object.fromEntries(paths.map((path) => [path, readFileSync(packageFile(path), "utf8")]));
}

export const RUN_ANALYST = ["run", ANALYST, "Which region sold most?", "--script", ANALYST_SCRIPT];
