import type { Artifacts } from "../../core/artifacts.js";
import type { StagedFolder } from "./staged-folder.js";

/** Lets running code and the functions that it calls see each other's files, though the code's are saved only when it ends. */
export class FolderView {
  readonly #folder: StagedFolder;
  #copying: Promise<unknown> = Promise.resolve();
  #isOpen = true;

  constructor(folder: StagedFolder) {
    this.#folder = folder;
  }

  /** The artifacts as a function sees them. */
  over(stored: Artifacts): Artifacts {
    return {
      load: async (name, version) =>
        (this.#isOpen && version === undefined && (await this.#folder.unsaved(name))) || stored.load(name, version),
      save: async (name, artifact) => {
        const version = await stored.save(name, artifact);
        // The artifact is stored, and a copy that fails is made when the folder is next filled.
        if (this.#isOpen) this.#copying = this.#copying.then(() => this.#folder.takeIn(name, stored)).catch(() => {});
        await this.#copying;
        return version;
      },
      list: () => stored.list(),
      latest: () => stored.latest(),
      versions: (name) => stored.versions(name),
      delete: (name) => stored.delete(name),
    };
  }

  /** From here on, a function that is still running leaves the folder alone. */
  async close(): Promise<void> {
    this.#isOpen = false;
    await this.#copying;
  }
}
