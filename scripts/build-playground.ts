import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const SOURCE = "playground";
const OUT = "dist/playground";

/** Bundles the page of `adk-gen dev` with its libraries, so that it needs no network and users install none of them. */
export async function buildPlayground(): Promise<void> {
  const { metafile } = await build({
    entryPoints: [
      { in: `${SOURCE}/main.tsx`, out: "app" },
      { in: `${SOURCE}/styles/app.css`, out: "app" },
      { in: `${SOURCE}/index.html`, out: "index" },
    ],
    outdir: OUT,
    loader: { ".html": "copy" },
    bundle: true,
    minify: true,
    format: "esm",
    target: ["chrome123", "firefox120", "safari17.5"],
    metafile: true,
  });
  writeFileSync(`${OUT}/LICENSES.txt`, licencesOf(Object.keys(metafile.inputs)));
}

/** The libraries' licences ask that their notices travel with their code. */
function licencesOf(inputs: readonly string[]): string {
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []));
  const notices = [...folders].sort().flatMap((folder) =>
    readdirSync(folder)
      .filter((file) => /^licen[cs]e/i.test(file))
      .map((file) => `${folder.replace(/^.*node_modules\//, "")}\n\n${readFileSync(`${folder}/${file}`, "utf8")}`),
  );
  return notices.join("\n\n");
}
