interface Timer {
  readonly id: number;
  readonly dueMs: number;
  readonly run: () => void;
  /** Only an interval has one. */
  readonly periodMs: number | undefined;
}

export const now = performance.now.bind(performance);

/** The earliest is first. */
let timers: Timer[] = [];
let lastId = 0;

function add(timer: Timer): number {
  timers.splice(timers.findLastIndex(({ dueMs }) => dueMs <= timer.dueMs) + 1, 0, timer);
  return timer.id;
}

function start(repeats: boolean, callback: unknown, delay: unknown, args: unknown[]): number {
  if (typeof callback !== "function") throw new TypeError('The "callback" argument must be a function');
  // As in Node, a delay that is too long for 32 bits counts as none.
  const delayMs = Number(delay) > 0 && Number(delay) < 2 ** 31 ? Number(delay) : 0;
  const periodMs = repeats ? Math.max(delayMs, 1) : undefined;
  return add({ id: ++lastId, dueMs: now() + delayMs, run: () => callback(...args), periodMs });
}

function clear(id: unknown): void {
  const index = timers.findIndex((timer) => timer.id === id);
  if (index >= 0) timers.splice(index, 1);
}

export const timerGlobals = {
  setTimeout: (callback: unknown, delay?: unknown, ...args: unknown[]) => start(false, callback, delay, args),
  setInterval: (callback: unknown, delay?: unknown, ...args: unknown[]) => start(true, callback, delay, args),
  setImmediate: (callback: unknown, ...args: unknown[]) => start(false, callback, 0, args),
  clearTimeout: clear,
  clearInterval: clear,
  clearImmediate: clear,
};

export function hasTimers(): boolean {
  return timers.length > 0;
}

export function hasTimeoutBy(timeMs: number): boolean {
  return timers.some(({ periodMs, dueMs }) => periodMs === undefined && dueMs <= timeMs);
}

/** `undefined` when there is no timer. */
export function untilNextTimerMs(): number | undefined {
  return timers[0] && Math.max(Math.ceil(timers[0].dueMs - now()), 0);
}

/** Puts the earliest timer in the job queue, if its time has come. */
export function queueDueTimer(): void {
  const [timer] = timers;
  if (!timer || timer.dueMs > now()) return;
  timers.shift();
  if (timer.periodMs !== undefined) add({ ...timer, dueMs: now() + timer.periodMs });
  queueMicrotask(timer.run);
}

/** Gives whether there were any. */
export function dropIntervals(): boolean {
  const count = timers.length;
  timers = timers.filter(({ periodMs }) => periodMs === undefined);
  return timers.length < count;
}

export function dropTimers(): void {
  timers = [];
}
