import { copyFileSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join, resolve } from "node:path";
import { buildSync } from "esbuild";
import { BASE_FILES, MODULE_FILES } from "../runtime/sandbox/engines/quickjs/files.js";
import { compileEngine } from "../runtime/sandbox/engines/quickjs/worker/instances.js";
import { JAVASCRIPT_GLOBALS } from "../runtime/sandbox/javascript/names.js";
import { bootHost } from "./boot-host.js";
import { bundleWorker, describeBuild, writeBase } from "./build-worker.js";

const OUT = resolve("dist/sandbox/quickjs");

/** Writes all that a worker needs. With no clock or entropy, the same sources always give the same base. */
export async function buildQuickJs(): Promise<void> {
  await bundleWorker("quickjs", OUT);
  const packaged = createRequire(import.meta.url).resolve;
  for (const file of MODULE_FILES) copyFileSync(packaged(`quickjs-wasi/${file}`), join(OUT, file));
  writeFileSync(join(OUT, "LICENSES.txt"), licences());
  const interpreter = compileEngine(OUT, { ...bootHost({}), wallClockMs: () => undefined, fillRandom() {} })();
  writeBase(OUT, interpreter, { entry: interpreter.boot(guestScript()) });
  writeFileSync(join(OUT, "build.json"), JSON.stringify(await describeBuild(OUT, BASE_FILES, MODULE_FILES)));
}

/** Those of quickjs-wasi and of the packages in the realm's bundle, where esbuild has named each file in a comment. */
function licences(): string {
  const bundled =
    readFileSync(join(OUT, "realm.js"), "utf8").match(/(?<=\/\/ .*)node_modules\/(@[^/]+\/)?[^/]+/g) ?? [];
  return [...new Set(["node_modules/quickjs-wasi", ...bundled])]
    .flatMap((folder) => readdirSync(folder).flatMap((name) => (/^licen[cs]e/i.test(name) ? `${folder}/${name}` : [])))
    .map((file) => `${file}\n\n${readFileSync(file, "utf8")}`)
    .join("\n\n");
}

/** A script whose value is the guest's entry. It binds the globals first, so the model's code may take their names. */
function guestScript(): string {
  const { outputFiles } = buildSync({
    entryPoints: ["runtime/sandbox/engines/quickjs/guest/main.ts"],
    bundle: true,
    globalName: "guest",
    // QuickJS keeps each function's text, and a smaller base is sooner restored.
    minifyWhitespace: true,
    write: false,
  });
  const globals = [...new Set([...JAVASCRIPT_GLOBALS, "performance"])].filter((name) => name !== "undefined");
  return `"use strict"; { const { ${globals} } = this; (() => { ${outputFiles[0]?.text}; return guest.run; })(); }`;
}
