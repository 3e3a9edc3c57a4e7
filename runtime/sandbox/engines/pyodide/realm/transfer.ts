import { AT_CURSOR } from "../../../files/requests.js";
import { succeeded, whenReady } from "../../wasm/realm/file-calls.js";
import type { Host } from "../../wasm/realm/host.js";
import { mixForScrypt, SCRYPT_FD } from "./scrypt.js";

/** Moves bytes until the buffer is done or the file has no more. An error after some progress is left for next time. */
export type Transfer = (direction: "read" | "write", fd: number, position: number, bytes: Uint8Array) => number;

export function transferOf(host: Host): Transfer {
  return (direction, fd, position, bytes) => {
    if (fd === SCRYPT_FD) return mixForScrypt(bytes);
    let done = 0;
    while (done < bytes.length) {
      const at = position === AT_CURSOR ? position : position + done;
      const moved = whenReady(() => host[direction](fd, at, done === 0 ? bytes : bytes.subarray(done)));
      if (moved <= 0) return done || succeeded(moved);
      done += moved;
    }
    return done;
  };
}
