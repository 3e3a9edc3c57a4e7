import { readdirSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { scratchProject } from "../support/scratch.js";
import { COMPAT_DIR, describeCompat } from "./recordings.js";

describeCompat("Google's Agent Config samples", () => {
  it("import, build and type-check", () => {
    const folder = join(COMPAT_DIR, "adk-yaml");
    const samples = readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isDirectory());
    expect(samples.length).toBeGreaterThanOrEqual(12);
    const project = scratchProject();
    for (const { name } of samples) {
      expect(project.adk(["import", join(folder, name, "root_agent.yaml")]), name).toMatchObject({
        status: 0,
        stderr: "",
      });
      expect(project.read(`spec/${name}.agent.yaml`)).not.toContain("Bearer");
    }
    expect(project.build().tsc()).toMatchObject({ status: 0, stdout: "" });
  }, 120_000);
});
