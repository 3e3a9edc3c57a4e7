import { fileURLToPath, pathToFileURL } from "node:url";
import { type Loader, transform } from "esbuild";
import { slashedPath } from "../../runtime/machine/host-path.js";
import { CommandError } from "../exit.js";
import { shownPath } from "../project-files.js";
import { ROOT_FROM_CODE } from "./contents.js";
import type { ProjectData } from "./project-data.js";

const MENTION = /import\.meta|__dirname|__filename/;
const FILE_URL = /new URL\(\s*(["'`])([^"'`$\\\n]+)\1\s*,\s*import\.meta\.url\s*,?\s*\)/g;
const MARK = "ADK_GEN_OWN_LOCATION";
const MARKED_URL = new RegExp(`new URL\\("([^"$\\\\]+)", ?${MARK}\\.url\\)`, "g");

/**
 * Bundling moves a module, so the files that it names with `new URL("./file", import.meta.url)` go into `data`, and
 * its source is pointed at them. Any other use of its own location cannot be followed, and is an error.
 */
export async function withFilesBeside(
  file: string,
  source: string,
  loader: Loader,
  data: ProjectData,
): Promise<string> {
  if (!MENTION.test(source)) return source;
  // This drops the comments and marks the real uses, so that neither a comment nor a string is taken for one.
  const { code } = await transform(source, {
    loader,
    sourcefile: file,
    charset: "utf8",
    minifyWhitespace: true,
    define: { "import.meta": MARK, __dirname: MARK, __filename: MARK },
  });
  const shown = shownPath(data.dir, file);
  const paths = new Set([...code.matchAll(MARKED_URL)].map(([, path]) => path));
  const rewritten = new Set<string>();
  const result = source.replace(FILE_URL, (whole, _quote, path: string) => {
    if (!paths.has(path)) return whole;
    rewritten.add(path);
    const named = fileURLToPath(new URL(path, pathToFileURL(file)));
    data.add(named, shown);
    const inBundle = slashedPath(data.dir, named).split("/").map(encodeURIComponent).join("/");
    return `new URL("${ROOT_FROM_CODE}${inBundle}${path.endsWith("/") ? "/" : ""}", import.meta.url)`;
  });
  if (rewritten.size < paths.size || code.replace(MARKED_URL, "").includes(MARK)) {
    throw new CommandError(
      `${shown} uses its own location, which bundling changes; name each file or folder that it reads as ` +
        'new URL("./name", import.meta.url), and the bundle will hold it',
    );
  }
  return result;
}
