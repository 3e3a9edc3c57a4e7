import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { MAX_PACKAGE_BASE_BYTES } from "../../wasm/base-parts.js";
import { type Base, CHUNK_BYTES, chunkOf, instanceOf } from "../../wasm/worker/base.js";
import { LayerReader } from "../../wasm/worker/layer.js";
import { PACKAGE_FILES } from "../packages/layout.js";
import type { Interpreter } from "../realm/interpreter.js";
import type { PythonManifest } from "./manifest.js";

/**
 * The stock base, with room for a package set's libraries, and with the layer that importing the packages left.
 * Until that layer exists, the base's entry is the function that does the importing.
 */
export function readPackageBase(
  stock: Base<PythonManifest>,
  folder: string,
  memoryEnd: number,
  blank: Interpreter,
): Base {
  const interpreter = instanceOf(stock, blank);
  interpreter.reserveUpTo(memoryEnd);
  const layerFile = join(folder, PACKAGE_FILES.layer);
  const prepared = existsSync(layerFile);
  let end = interpreter.heapEnd;
  if (prepared) {
    const reader = new LayerReader(readFileSync(layerFile), end + MAX_PACKAGE_BASE_BYTES);
    end = Math.max(end, reader.memoryBytes);
    interpreter.growTo(end);
    reader.applyTo(new Int32Array(interpreter.memory), () => {});
  }
  const { heapEnd, stack } = interpreter;
  const memory = Buffer.from(interpreter.memory).fill(0, stack.start, stack.end);
  // Zero chunks above the stack are kept too, because instantiating a library writes its initial data there.
  const chunks = Array.from({ length: Math.ceil(end / CHUNK_BYTES) }, (_, index) =>
    index * CHUNK_BYTES >= stack.start && (index + 1) * CHUNK_BYTES <= stack.end ? undefined : chunkOf(memory, index),
  );
  const entry = prepared ? stock.manifest.entry : stock.manifest.preloadEntry;
  return { manifest: { ...stock.manifest, heapEnd, entry }, chunks };
}
