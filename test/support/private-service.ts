/** A server of one's own on loopback. It keeps its address and its data from one start to the next. */
export interface PrivateService extends AsyncDisposable {
  readonly address: string;
  /** Resolves once it answers. It does nothing if the server is running. */
  start(): Promise<void>;
  /** Ends it at once, as a crash would. */
  stop(): Promise<void>;
  restart(): Promise<void>;
}

/** Starts the server. Disposing of it stops it, and then calls `remove`. */
export async function privateService(
  address: string,
  control: { start(): Promise<void>; stop(): Promise<void>; remove(): void },
): Promise<PrivateService> {
  let isRunning = false;
  const service: PrivateService = {
    address,
    async start() {
      if (!isRunning) await control.start();
      isRunning = true;
    },
    async stop() {
      if (isRunning) await control.stop();
      isRunning = false;
    },
    restart: () => service.stop().then(service.start),
    [Symbol.asyncDispose]: () => service.stop().finally(control.remove),
  };
  await service.start().catch((error: unknown) => {
    control.remove();
    throw error;
  });
  return service;
}
