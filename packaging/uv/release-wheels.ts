import { compare } from "@renovatebot/pep440";
import { listFiles } from "../index/client.js";
import type { IndexFile } from "../index/page.js";
import { downloadWheel, sha256Of } from "../install/wheel-cache.js";
import { parseWheelName } from "../requirements/wheel-name.js";

/** The wheels that the index has of one version of a project, for every platform. */
export async function listWheels(name: string, version: string, signal?: AbortSignal): Promise<IndexFile[]> {
  return (await listFiles(name, signal)).filter(({ file }) => {
    const named = parseWheelName(file);
    return named?.name === name && compare(named.version, version) === 0;
  });
}

/** The wheel is downloaded if the index does not give its hash. */
export async function hashOf(wheel: IndexFile, signal?: AbortSignal): Promise<string> {
  return wheel.sha256 ?? sha256Of(await downloadWheel(wheel, signal));
}
