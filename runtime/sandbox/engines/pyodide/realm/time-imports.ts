import { ERRNO } from "../../../files/errno.js";
import { FIXED_EPOCH_MS } from "../../../files/requests.js";
import { type AddressSpace, cString } from "../../wasm/realm/address-space.js";
import type { Host, ImportTable } from "../../wasm/realm/host.js";
import type { CApi } from "./c-api.js";
import { DAY_MS } from "./time-text.js";

const CLOCK_REALTIME = 0;
/** The guest's `clock.py` handles this signal. On a base whose guest does not, Python only prints a warning. */
const DATE_SIGNAL = 64;
/** The calendar repeats every 400 years, which extends it beyond the range of a `Date`. */
const CYCLE_SECONDS = 146_097n * 86_400n;
/** C holds a year in 32 bits, and these calls have no way to fail. */
const MAX_YEAR = 2_000_000_000;

/** C's `time` for packages' libraries. Without the clock, Python raises an error as soon as the library returns. */
export function libraryTime(space: AddressSpace<CApi>, host: Host): ImportTable {
  return {
    time(into: number) {
      if (host.wallClockMs() === undefined) space.api().PyErr_SetInterruptEx(DATE_SIGNAL);
      return space.api().time(into);
    },
  };
}

/** Clocks, sleeping and the calendar. Local time is UTC, so the host's zone stays unknown. */
export function timeImports(space: AddressSpace<CApi>, host: Host): ImportTable {
  function breakDown(seconds: bigint, into: number): void {
    const date = new Date(Number(seconds % CYCLE_SECONDS) * 1000);
    const year = date.getUTCFullYear();
    const dayOfYear = Math.floor((date.getTime() - new Date(0).setUTCFullYear(year)) / DAY_MS);
    const time = [date.getUTCSeconds(), date.getUTCMinutes(), date.getUTCHours()];
    const fullYear = Math.max(-MAX_YEAR, Math.min(year + 400 * Number(seconds / CYCLE_SECONDS), MAX_YEAR));
    const day = [date.getUTCDate(), date.getUTCMonth(), fullYear - 1900, date.getUTCDay(), dayOfYear];
    space.setWords(into, ...time, ...day, 0, 0);
  }

  function assemble(fields: number): bigint {
    const field = (index: number): number => space.word(fields + 4 * index);
    const date = new Date(0);
    date.setUTCFullYear(field(5) + 1900, field(4), field(3));
    const timeMs = date.setUTCHours(field(2), field(1), field(0));
    if (Number.isNaN(timeMs)) return -1n;
    const seconds = BigInt(timeMs / 1000);
    breakDown(seconds, fields);
    return seconds;
  }

  return {
    clock_time_get(clock: number, _precision: bigint, into: number) {
      const timeMs = clock === CLOCK_REALTIME ? host.wallClockMs() : host.monotonicMs();
      if (timeMs === undefined) return ERRNO.EPERM;
      space.setTime(into, timeMs);
      return 0;
    },
    clock_res_get(_clock: number, into: number) {
      space.setLong(into, 1000);
      return 0;
    },
    // C's `time` and `gettimeofday` have no way to fail, so the guest turns their use into an error by other means.
    emscripten_date_now: () => host.wallClockMs() ?? FIXED_EPOCH_MS,
    emscripten_get_now: () => host.monotonicMs(),
    _gmtime_js: breakDown,
    _localtime_js: breakDown,
    _timegm_js: assemble,
    _mktime_js: assemble,
    _tzset_js(offset: number, daylight: number, standardName: number, summerName: number) {
      space.setWords(offset, 0);
      space.setWords(daylight, 0);
      for (const name of [standardName, summerName]) space.bytes(name, 4).set(cString("UTC"));
    },

    _maybe_poll_async: () => null,
    /** Files are always ready, so a poll waits only when it watches none: that is how Python sleeps. */
    __syscall_poll(watched: number, count: number, timeoutMs: number) {
      if (count === 0) host.sleep(timeoutMs < 0 ? Number.POSITIVE_INFINITY : timeoutMs);
      for (let entry = watched >>> 0; entry < (watched >>> 0) + 8 * count; entry += 8) {
        space.setShort(entry + 6, space.view.getInt16(entry + 4, true));
      }
      return count;
    },
  };
}
