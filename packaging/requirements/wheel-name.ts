import { clean } from "@renovatebot/pep440";
import { PLATFORM, TAGS } from "./target.js";

export interface WheelName {
  readonly name: string;
  readonly version: string;
  /** Lower is a better fit. Undefined when the sandbox cannot load the wheel. */
  readonly rank: number | undefined;
  readonly build: number;
}

const WHEEL_FILE = /^([\w.]+)-([\w.!+]+)(?:-(\d[\w.]*))?-([\w.]+)-([\w.]+)-([\w.]+)\.whl$/;

/** A project's or an extra's name, as PEP 503 compares it. */
export function normalName(name: string): string {
  return name.replace(/[-_.]+/g, "-").toLowerCase();
}

export function parseWheelName(file: string): WheelName | undefined {
  const [, name, written = "", build = "-1", ...tagSets] = WHEEL_FILE.exec(file) ?? [];
  const version = clean(written);
  if (name === undefined || !version) return undefined;
  const offered = tagSets.map((set) => set.split("."));
  const rank = TAGS.findIndex((tag) => tag.split("-").every((part, index) => offered[index]?.includes(part)));
  return { name: normalName(name), version, rank: rank < 0 ? undefined : rank, build: Number.parseInt(build, 10) };
}

/** Pyodide's distribution has wheels, and shared libraries in files such as `libgeos-3.12.1.zip`. */
export function parseDistributedName(file: string): WheelName | undefined {
  return parseWheelName(file.replace(/\.zip$/, `-py3-none-${PLATFORM}.whl`));
}
