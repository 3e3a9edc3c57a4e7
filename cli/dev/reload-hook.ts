import type { InitializeHook, ResolveHook } from "node:module";
import type { MessagePort } from "node:worker_threads";

// The command's module hooks, which are built into one file. `resolve` passes a file's revision on to the project's
// files that it imports, so that they reload with it.

export { load } from "./compile-hook.js";

export const REVISION = "adk-gen-revision";

export interface HookData {
  /** The project's folder, as a URL that ends in a slash. */
  readonly root: string;
  /** This port is sent the URL of each file that is reloaded. */
  readonly port: MessagePort;
}

/** It is absent when nothing reloads, and the hooks are registered only for `load`. */
let data: HookData | undefined;

export const initialize: InitializeHook<HookData | undefined> = (given) => {
  data = given;
};

export const resolve: ResolveHook = async (specifier, context, nextResolve) => {
  const resolved = await nextResolve(specifier, context);
  if (!data) return resolved;
  const revision = context.parentURL?.startsWith("file:") && new URL(context.parentURL).searchParams.get(REVISION);
  const isOwn = resolved.url.startsWith(data.root) && !resolved.url.includes("/node_modules/", data.root.length - 1);
  if (!revision || !isOwn || /^adk-gen(\/|$)/.test(specifier)) return resolved;
  const url = new URL(resolved.url);
  url.searchParams.set(REVISION, revision);
  data.port.postMessage(url.href);
  return { ...resolved, url: url.href };
};
