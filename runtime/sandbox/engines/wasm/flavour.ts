import type { HostFolder } from "../../files/host-volume.js";
import type { ImageCodec } from "../../images/image.js";
import type { WorkerBase } from "./base-parts.js";

/** An interpreter's own mounts, by the paths that the code sees. */
export type OwnFolders = readonly (readonly [string, HostFolder])[];

/** What sets one engine in WebAssembly apart from another, on the host. */
export interface Flavour {
  compatibility(): ImageCodec["compatibility"];
  /** What a clean session starts from. It is a promise only where the base may have to be built. */
  ownBase(): WorkerBase | Promise<WorkerBase>;
  foldersOf(base: WorkerBase): OwnFolders;
  close?(): Promise<void>;
}
