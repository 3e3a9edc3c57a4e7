import { readFileSync } from "node:fs";
import { deserialize, serialize } from "node:v8";
import { AdkError } from "../core/error.js";
import { packageFile } from "../package-file.js";
import type { FileState } from "./files/file-system.js";
import type { BaseManifest } from "./protocol.js";

/** A REPL session between calls. It never changes, so a rollback is only a matter of keeping it. */
export interface Image {
  /** The hash of the base that it was made on. */
  readonly base: string;
  /** How its memory differs from the base. Only a worker looks inside them. */
  readonly layers: readonly Uint8Array[];
  readonly files: FileState;
  /** When the session's monotonic clock stood at zero. */
  readonly startedAtMs: number;
}

let knownBaseHash: string | undefined;

export function baseHash(): string {
  knownBaseHash ??= (JSON.parse(readFileSync(packageFile("dist/sandbox/base.json"), "utf8")) as BaseManifest).hash;
  return knownBaseHash;
}

export function imageToBytes(image: Image): Uint8Array {
  return serialize({ base: baseHash(), image });
}

export function imageFromBytes(bytes: Uint8Array): Image {
  const { base, image }: { base: string; image: Image } = deserialize(bytes);
  if (base !== baseHash()) throw new AdkError("session", "the Python image was made by another build of the sandbox");
  return image;
}
