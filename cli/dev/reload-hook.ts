import type { InitializeHook, ResolveHook } from "node:module";
import type { MessagePort } from "node:worker_threads";

// A module hook. It passes a file's revision on to the project's files that it imports, so that they reload with it.

export const REVISION = "adk-gen-revision";

export interface HookData {
  /** The project's folder, as a URL that ends in a slash. */
  readonly root: string;
  /** Told the URL of each file that is reloaded. */
  readonly port: MessagePort;
}

let data: HookData;

export const initialize: InitializeHook<HookData> = (given) => {
  data = given;
};

export const resolve: ResolveHook = async (specifier, context, nextResolve) => {
  const resolved = await nextResolve(specifier, context);
  const revision = context.parentURL?.startsWith("file:") && new URL(context.parentURL).searchParams.get(REVISION);
  const isOwn = resolved.url.startsWith(data.root) && !resolved.url.includes("/node_modules/", data.root.length - 1);
  if (!revision || !isOwn || /^adk-gen(\/|$)/.test(specifier)) return resolved;
  const url = new URL(resolved.url);
  url.searchParams.set(REVISION, revision);
  data.port.postMessage(url.href);
  return { ...resolved, url: url.href };
};
