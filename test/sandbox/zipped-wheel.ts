import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { zipSync } from "fflate";
import { sha256Of } from "../../packaging/install/wheel-cache.js";
import type { LockedWheel } from "../../runtime/sandbox/grants/grants.js";
import { folderWith } from "./harness.js";

export function wheelWith(name: string, files: Record<string, string | Uint8Array>): LockedWheel {
  const file = `${name}-1.0-py3-none-any.whl`;
  const path = join(folderWith(), file);
  const bytes = zipSync(Object.fromEntries(Object.entries(files).map(([key, content]) => [key, Buffer.from(content)])));
  writeFileSync(path, bytes);
  return { name, version: "1.0", file, sha256: sha256Of(bytes), path };
}

/** A library whose `PyInit_<name>` adds one to a private global, and passes the sum to the import `callee`. */
export function countingLibrary(name: string, callee: string): Uint8Array {
  const sized = (bytes: number[]) => [bytes.length, ...bytes];
  const text = (value: string) => sized([...Buffer.from(value)]);
  const [i32, func, end, constant, get, set, add, call] = [0x7f, 0x60, 0x0b, 0x41, 0x23, 0x24, 0x6a, 0x10];
  const body = [0, get, 0, constant, 1, add, set, 0, get, 0, call, 0, constant, 0, end];
  const sections = {
    0: [...text("dylink.0"), 1, ...sized([0, 0, 0, 0])],
    1: [2, func, 1, i32, 0, func, 0, 1, i32],
    2: [1, ...text("env"), ...text(callee), 0, 0],
    3: [1, 1],
    6: [1, i32, 1, constant, 0, end],
    7: [1, ...text(`PyInit_${name}`), 0, 1],
    10: [1, ...sized(body)],
  };
  const content = Object.entries(sections).flatMap(([id, bytes]) => [Number(id), ...sized(bytes)]);
  return Uint8Array.from([...Buffer.from("\0asm\x01\0\0\0"), ...content]);
}
