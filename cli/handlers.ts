/** What a handlers file exports, and the handlers that its spec names. */
export interface HandlersFile {
  readonly names: readonly string[];
  readonly exported: object;
}

/** Takes each handler from the file of the spec that declares it, and keeps that file's object as its `this`. */
export function joinHandlers(files: readonly HandlersFile[]): object {
  const entries = files.flatMap(({ names, exported }) =>
    names.map((name) => {
      const handler: unknown = Reflect.get(exported, name);
      const isOwn = typeof handler === "function" && handler !== Reflect.get({}, name);
      return [name, isOwn ? handler.bind(exported) : undefined];
    }),
  );
  return Object.fromEntries(entries);
}
