import { PATH_VARIABLE, pathPattern } from "../../runtime/tools/api/operation.js";
import type { ListedOperation } from "./listing.js";

interface Route {
  readonly template: string;
  /** With each variable as `{_}`. */
  readonly segments: readonly string[];
}

/**
 * Gives a function that finds the paths which an operation's arguments could spell, and which a server would take for
 * another operation's, as `/invoices/export` is beside `/invoices/{id}`.
 */
export function otherPathsAmong(all: readonly ListedOperation[]): (operation: ListedOperation) => string[] {
  const routes = new Map<string, Route[]>();
  for (const { method, path } of all) {
    const ofMethod = routes.get(method) ?? [];
    ofMethod.push(routeOf(path));
    routes.set(method, ofMethod);
  }
  return ({ method, path }) => {
    const own = routeOf(path);
    const others = routes.get(method)?.filter((other) => takesPrecedence(other.segments, own.segments));
    return [...new Set(others?.map(({ template }) => template))];
  };
}

function routeOf(path: string): Route {
  const template = path.replace(/\?.*/s, "");
  return { template, segments: template.replace(PATH_VARIABLE, "{_}").split("/") };
}

/** Of two templates that match one path, the one with more fixed text where they first differ takes it. */
function takesPrecedence(other: readonly string[], own: readonly string[]): boolean {
  if (other.length !== own.length) return false;
  const first = own.findIndex((segment, index) => segment !== other[index]);
  const [ours = "", theirs = ""] = [own[first], other[first]];
  if (!ours.includes("{_}") || fixedLength(theirs) <= fixedLength(ours)) return false;
  return own.every((segment, index) => overlap(segment, other[index] ?? ""));
}

function fixedLength(segment: string): number {
  return segment.replaceAll("{_}", "").length;
}

function overlap(one: string, other: string): boolean {
  const covers = (template: string, text: string): boolean =>
    template.includes("{_}") && pathPattern(template).test(text);
  return one === other || covers(one, other) || covers(other, one);
}
