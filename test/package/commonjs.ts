import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { packageFile } from "../../runtime/machine/package-file.js";
import { analystFiles } from "../support/example.js";
import { installedProject, ok } from "./tarball.js";

describe("a CommonJS project", () => {
  const project = installedProject("commonjs", {
    ...analystFiles(),
    "package.json": '{ "name": "app", "type": "commonjs" }',
    "tsconfig.json": JSON.stringify({
      compilerOptions: { strict: true, module: "nodenext", types: ["node"], rootDir: ".", outDir: "dist" },
    }),
    "main.ts": `
      import { Runner, scriptedModel, sqliteStore } from "adk-gen";
      import { createHandler } from "adk-gen/server";
      import { createAnalyst } from "./generated/analyst";
      import handlers from "./spec/analyst.handlers";

      const code = "len(open('/data/sales.csv').readlines())";
      const model = scriptedModel({ analyst: [{ call: "python", args: { code } }, { echo: true }] });
      sqliteStore(__dirname + "/sessions.db").then(async (store) => {
        const runner = new Runner({ appName: "analyst", agent: createAnalyst({ handlers, model }), store });
        const { text } = await runner.ask({ userId: "u", sessionId: "s", message: "How many lines?" });
        console.log(JSON.parse(text).output, typeof createHandler);
      });`,
  });

  test("compiles with tsc, and runs from another folder", () => {
    expect(project.build().tsc()).toMatchObject({ status: 0, stdout: "" });
    expect(project.read("dist/generated/analyst.js")).toContain('require("adk-gen")');
    const asModule = readFileSync(packageFile("generated/analyst.ts"), "utf8");
    expect(project.read("generated/analyst.ts")).toBe(asModule.replace('packageName: "adk-gen"', 'packageName: "app"'));
    const ran = project.exec(process.execPath, [project.path("dist/main.js")], { cwd: "/" });
    expect(ran).toMatchObject({ status: 0, stdout: "13 function\n" });
  });

  test("is bundled by esbuild as CommonJS", () => {
    const bundled = project
      .build()
      .exec("npx", ["esbuild", "main.ts", "--bundle", "--platform=node", "--outdir=build"]);
    expect(bundled).toMatchObject(ok);
    expect(bundled.stderr).not.toContain("WARNING");
    const ran = project.exec(process.execPath, [project.path("build/main.js")], { cwd: "/" });
    expect(ran).toMatchObject({ status: 0, stdout: "13 function\n" });
  });
});
