// `node:fs` and `node:fs/promises`. Each operation is done by the time its promise is returned.

import { appendFile, close, copyFile, exists, open, read, readFile, truncate, write, writeFile } from "./files.js";
import * as folders from "./folders.js";

type Functions = Readonly<Record<string, (...args: never[]) => unknown>>;

const { constants, Dirent, Stats, fstat, ...ON_FOLDERS } = folders;
const ON_PATHS: Functions = { readFile, writeFile, appendFile, copyFile, truncate, ...ON_FOLDERS };

function promising(functions: Functions): Functions {
  return Object.fromEntries(
    Object.entries(functions).map(([name, call]) => [name, async (...args: never[]) => call(...args)]),
  );
}

function fileHandle(fd: number): object {
  let isOpen = true;
  // Once closed, the number may belong to another file.
  const own = (): number => (isOpen ? fd : -1);
  const methods = promising({
    read: (buffer: Uint8Array, ...rest: []) => ({ bytesRead: read(own(), buffer, ...rest), buffer }),
    write: (buffer: unknown, ...rest: []) => ({ bytesWritten: write(own(), buffer, ...rest), buffer }),
    readFile: (options?: string) => readFile(own(), options),
    writeFile: (data: unknown, options?: string) => writeFile(own(), data, options),
    appendFile: (data: unknown, options?: string) => writeFile(own(), data, options),
    truncate: (size?: number) => truncate(own(), size),
    stat: () => fstat(own()),
    close() {
      if (isOpen) close(fd);
      isOpen = false;
    },
  });
  return { fd, ...methods, [Symbol.asyncDispose]: methods.close };
}

export const fsPromises = {
  ...promising({ ...ON_PATHS, open: (...args: Parameters<typeof open>) => fileHandle(open(...args)) }),
  constants,
};

const SYNCHRONOUS = { ...ON_PATHS, exists, open, close, read, write, fstat, ftruncate: truncate };

export const fs = {
  ...Object.fromEntries(Object.entries(SYNCHRONOUS).map(([name, call]) => [`${name}Sync`, call])),
  promises: fsPromises,
  constants,
  Dirent,
  Stats,
};
