import { AdkError } from "./core/error.js";

/** Awaits the import of code that needs an optional peer, and says how to install the peer if it is missing. */
export async function importWithPeer<T>(peer: string, purpose: string, importing: Promise<T>): Promise<T> {
  try {
    return await importing;
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    if (code !== "ERR_MODULE_NOT_FOUND" || !message.includes(`'${peer}'`)) throw error;
    throw new AdkError("config", `${purpose} needs a package that is not installed; run "npm install ${peer}"`, {
      cause: error,
    });
  }
}
