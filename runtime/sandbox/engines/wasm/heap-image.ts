import type { BaseStore } from "../../../core/store.js";
import { validate } from "../../../values/schema/validate.js";
import type { FileState } from "../../files/file-system.js";
import { COUNT, listOf, objectOf } from "../../images/head-schema.js";
import type { Image, ImageCodec } from "../../images/image.js";
import { fileStateOf, STORED_FILES, type StoredFiles, storedFilesOf } from "../../images/stored-files.js";
import type { PagedBytes } from "../../memory/paged-bytes.js";
import type { SpentTime } from "../call-clock.js";
import { partsOf } from "./base-parts.js";
import type { Flavour } from "./flavour.js";
import { keepBase } from "./stored-bases.js";

/** The image of an engine in WebAssembly: the interpreter's memory, and the session's files. Its dependencies are its base's parts. */
export interface HeapImage extends Image {
  /** How its memory differs from the base. Only a worker looks inside them. */
  readonly layers: readonly PagedBytes[];
  readonly files: FileState;
  /** When the session's monotonic clock stood at zero. */
  readonly startedAtMs: number;
  /** How much memory it takes, which spares a worker some work. It is not stored, and 0 stands for unknown. */
  readonly memoryBytes: number;
  /** Set on a paused call. The layers are then those from before the call, and the files are as they were at the pause. */
  readonly pause?: Pause<PagedBytes> | undefined;
}

interface Pause<Part> extends SpentTime {
  /** All that the call has taken in, with one part for each of its pauses. */
  readonly journal: readonly Part[];
  /** The session's monotonic clock, which stands still while the call waits. */
  readonly monotonicMs: number;
}

interface HeapDescription {
  readonly bases: readonly string[];
  readonly startedAtMs: number;
  readonly layers: readonly number[];
  readonly files: StoredFiles;
  readonly pause?: Pause<number> | undefined;
}

const DURATION = { type: "number", minimum: 0 } as const;

const DESCRIPTION = objectOf(
  {
    bases: listOf({ type: "string", pattern: "^[0-9a-f]{64}$" }),
    startedAtMs: { type: "number" },
    layers: listOf(COUNT),
    files: STORED_FILES,
  },
  {
    pause: objectOf({
      journal: { ...listOf(COUNT), minItems: 1 },
      ownMs: DURATION,
      wholeMs: DURATION,
      monotonicMs: DURATION,
    }),
  },
);

export function heapImage(parts: Omit<HeapImage, "pieces">): HeapImage {
  const { layers, pause, files } = parts;
  const contents = (): PagedBytes[] => [...files.tmp.nodes.values()].map(({ data }) => data);
  return {
    ...parts,
    pieces: () => [...layers, ...(pause?.journal ?? []), ...contents().filter(({ size }) => size > 0)],
  };
}

export function heapImageCodec(tmpBytes: number, flavour: Flavour): ImageCodec<HeapImage> {
  return {
    get compatibility() {
      return flavour.compatibility();
    },
    describe: ({ dependencies, startedAtMs, layers, files, pause }, placeOf): HeapDescription => ({
      bases: dependencies,
      startedAtMs,
      layers: layers.map(placeOf),
      files: storedFilesOf(files, placeOf),
      pause: pause && { ...pause, journal: pause.journal.map(placeOf) },
    }),
    restore(description, pieceAt) {
      const checked = validate(DESCRIPTION, description);
      if (!checked.ok) throw new Error(checked.problem);
      const { bases, startedAtMs, layers, files, pause } = checked.value as unknown as HeapDescription;
      if (layers.length === 0 && !pause) throw new Error("it has no layer");
      return heapImage({
        dependencies: bases,
        startedAtMs,
        layers: layers.map(pieceAt),
        files: fileStateOf(files, pieceAt, tmpBytes),
        memoryBytes: 0,
        pause: pause && { ...pause, journal: pause.journal.map(pieceAt) },
      });
    },
    async keepDependencies(hashes: readonly string[], store: BaseStore) {
      // A part that is not this build's came from the store, which therefore has it.
      for (const part of partsOf(await flavour.ownBase())) if (hashes.includes(part.hash)) await keepBase(store, part);
    },
  };
}
