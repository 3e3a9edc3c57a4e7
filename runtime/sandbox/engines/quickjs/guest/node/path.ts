// The everyday functions of `node:path`, for POSIX.

import { guestProcess } from "./process.js";

function isAbsolute(path: string): boolean {
  return path.startsWith("/");
}

function normalize(path: string): string {
  const names: string[] = [];
  for (const name of path.split("/")) {
    if (name === ".." && names.length > 0 && names.at(-1) !== "..") names.pop();
    else if (name === ".." ? !isAbsolute(path) : name !== "" && name !== ".") names.push(name);
  }
  const body = (isAbsolute(path) ? "/" : "") + names.join("/") || ".";
  return path.endsWith("/") && body !== "/" ? `${body}/` : body;
}

function withoutFinalSlash(path: string): string {
  return path.replace(/(?<=.)\/+$/, "");
}

function join(...paths: string[]): string {
  if (paths.some((path) => typeof path !== "string")) throw new TypeError('The "path" argument must be a string');
  return normalize(paths.filter(Boolean).join("/"));
}

function resolve(...paths: string[]): string {
  const root = paths.findLastIndex(isAbsolute);
  return withoutFinalSlash(root < 0 ? join(guestProcess.cwd(), ...paths) : join(...paths.slice(root)));
}

function relative(from: string, to: string): string {
  const [start = [], end = []] = [from, to].map((path) => resolve(path).split("/").filter(Boolean));
  let shared = 0;
  while (shared < start.length && start[shared] === end[shared]) shared++;
  return [...start.slice(shared).fill(".."), ...end.slice(shared)].join("/");
}

function parse(path: string): Record<"root" | "dir" | "base" | "ext" | "name", string> {
  const trimmed = withoutFinalSlash(path);
  const [root, slash] = [isAbsolute(path) ? "/" : "", trimmed.lastIndexOf("/")];
  const base = trimmed.slice(slash + 1);
  const dot = base.lastIndexOf(".");
  const ext = dot > 0 && base !== ".." ? base.slice(dot) : "";
  return { root, dir: slash > 0 ? trimmed.slice(0, slash) : root, base, ext, name: ext ? base.slice(0, dot) : base };
}

function basename(path: string, suffix = ""): string {
  const { base } = parse(path);
  return suffix && base.endsWith(suffix) ? base.slice(0, -suffix.length) : base;
}

export const path = {
  sep: "/",
  basename,
  dirname: (of: string): string => parse(of).dir || ".",
  extname: (of: string): string => parse(of).ext,
  isAbsolute,
  join,
  normalize,
  parse,
  relative,
  resolve,
};
