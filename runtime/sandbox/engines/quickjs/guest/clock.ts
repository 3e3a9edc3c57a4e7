// Without the clock, QuickJS is told a fixed date. This only turns that wrong answer into an error.

let isGranted = false;

export function grantClock(granted: boolean): void {
  isGranted = granted;
}

function checkClock(): void {
  if (!isGranted) throw new Error("the current date and time are not available, because the clock is not granted");
}

export function guardedDate(): DateConstructor {
  const { now } = Date;
  const guarded = new Proxy(Date, {
    apply(target) {
      checkClock();
      return target();
    },
    construct(target, args, subclass) {
      if (args.length === 0) checkClock();
      return Reflect.construct(target, args, subclass);
    },
  });
  Date.now = () => {
    checkClock();
    return now();
  };
  Date.prototype.constructor = guarded;
  return guarded;
}
