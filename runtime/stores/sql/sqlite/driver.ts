import type * as Driver from "@photostructure/sqlite";
import { missingFiles, packageFile, requireFrom } from "../../../machine/package-file.js";

export const SQLITE_DRIVER = "@photostructure/sqlite";
const USER = "A SQLite store";

/** The driver is a native addon, which no bundle can hold, so it is always loaded from beside the package's files. */
export function connectDriver(file: string, timeout: number): Driver.DatabaseSyncInstance {
  const load = requireFrom(packageFile("package.json", USER));
  try {
    load.resolve(SQLITE_DRIVER);
  } catch {
    throw missingFiles(USER);
  }
  const { DatabaseSync }: typeof Driver = load(SQLITE_DRIVER);
  return new DatabaseSync(file, { timeout });
}
