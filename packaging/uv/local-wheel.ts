import { copyFile, mkdtemp } from "node:fs/promises";
import { basename, join } from "node:path";
import { AdkError } from "../../runtime/core/error.js";
import { parseWheelName } from "../requirements/wheel-name.js";

/**
 * Copies a local wheel into uv's working folder, and gives the copy's path from there. The wheel's own path could not
 * go in a requirements file, where uv gives spaces, `#`, `;` and `${NAME}` a meaning.
 */
export async function stageWheel(path: string, folder: string): Promise<string> {
  const file = basename(path);
  if (!parseWheelName(file)) throw new AdkError("config", `${JSON.stringify(file)} is not the file name of a wheel`);
  try {
    const holder = await mkdtemp(join(folder, "local-"));
    await copyFile(path, join(holder, file));
    return `./${basename(holder)}/${file}`;
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new AdkError("io", `cannot read the wheel ${file} (${code})`, { cause: error });
  }
}
