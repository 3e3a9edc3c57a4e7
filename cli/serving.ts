import { isAdkError, messageOf } from "../runtime/core/error.js";
import { CommandError, EXIT } from "./exit.js";
import { notice } from "./terminal/text.js";

export function parsePort(text: string): number {
  if (!/^\d+$/.test(text) || Number(text) > 65_535)
    throw new CommandError("--port takes a number from 0 to 65535", EXIT.usage);
  return Number(text);
}

/** Rethrows a failure to listen, naming the option that mends it. */
export function explainListenFailure(error: NodeJS.ErrnoException & { port?: number }): never {
  const { code, syscall, port } = error;
  if (code === "EADDRINUSE") throw new CommandError(`the port ${port} is in use; choose another with --port`);
  if (code === "EACCES") throw new CommandError(`this user may not use the port ${port}; choose another with --port`);
  if (code === "EADDRNOTAVAIL" || code === "EAFNOSUPPORT" || syscall === "getaddrinfo")
    throw new CommandError(`--host must be an address of this machine (${error.message})`);
  throw error;
}

export function logFailure(error: unknown, id: string): void {
  notice(`error ${id}: ${detailsOf(error)}`);
}

/** Handlers share the server's process, and an error that one of them leaves uncaught must not end the other runs. */
export function logUncaughtErrors(): void {
  process.on("unhandledRejection", (error) => notice(`error in a promise that nothing awaits: ${detailsOf(error)}`));
  process.on("uncaughtException", (error) => notice(`error that nothing caught: ${detailsOf(error)}`));
}

/** An `AdkError` says where it happened, and any other error needs its stack for that. */
function detailsOf(error: unknown): string {
  if (error instanceof Error && !isAdkError(error)) return String(error.stack ?? messageOf(error));
  return messageOf(error);
}

/** The first signal closes it in good order, and a second at once. */
export function closeOnSignal(service: { close(graceMs?: number): Promise<void> }, message: string): Promise<void> {
  return new Promise((closed) => {
    let isClosing = false;
    const stop = (): void => {
      closed(service.close(isClosing ? 0 : undefined));
      if (!isClosing) notice(message);
      isClosing = true;
    };
    process.on("SIGTERM", stop).on("SIGINT", stop);
  });
}
