import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** `ADK_GEN_CACHE_DIR`, or a folder in the platform's user cache. It may not exist yet. */
export function cacheFolder(): string {
  const { ADK_GEN_CACHE_DIR, LOCALAPPDATA, XDG_CACHE_HOME } = process.env;
  if (ADK_GEN_CACHE_DIR) return resolve(ADK_GEN_CACHE_DIR);
  if (process.platform === "darwin") return join(homedir(), "Library", "Caches", "adk-gen");
  if (process.platform === "win32")
    return join(LOCALAPPDATA || join(homedir(), "AppData", "Local"), "adk-gen", "Cache");
  return resolve(XDG_CACHE_HOME || join(homedir(), ".cache"), "adk-gen");
}
