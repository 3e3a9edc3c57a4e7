import { type ApiOperation, PATH_VARIABLE, pathPattern } from "../../runtime/tools/api/operation.js";
import { withoutQuery } from "../../runtime/tools/api/routes.js";
import { compact } from "../../runtime/values/json.js";
import { unlessEmpty } from "../records.js";
import type { ListedOperation } from "./listing.js";

/** Stands for any variable, so that templates can be compared. */
const VARIABLE = "{_}";

interface Route {
  readonly template: string;
  readonly shape: string;
  readonly segments: readonly string[];
}

export type OtherPaths = Pick<ApiOperation, "otherPaths" | "subpaths">;

/** Gives a function that finds how an operation's arguments could spell the path of another of its method. */
export function otherPathsAmong(all: readonly ListedOperation[]): (operation: ListedOperation) => OtherPaths {
  const routes = new Map<string, Route[]>();
  for (const { method, path } of all) {
    const ofMethod = routes.get(method) ?? [];
    ofMethod.push(routeOf(path));
    routes.set(method, ofMethod);
  }
  return ({ method, path }) => {
    const own = routeOf(path);
    const others = routes.get(method) ?? [];
    const withSlashes = pathPattern(own.template, ".+");
    const longer = others.filter(
      ({ segments, shape }) => segments.length > own.segments.length && withSlashes.test(shape),
    );
    // A server may take the end of `/{id}.json` for a format, and route by the rest.
    const bare = own.shape.replace(/(?<=\})\.(\w+|\{_\})$/, "").split("/");
    const preferred = others.filter(
      ({ shape, segments }) =>
        shape !== own.shape && [own.segments, bare].some((one) => takesPrecedence(segments, one)),
    );
    return compact<OtherPaths>({
      otherPaths: unlessEmpty([...new Set(preferred.map(({ template }) => template))]),
      subpaths: unlessEmpty([...new Set(longer.map((other) => turningOf(other.segments, own.segments)))]),
    });
  };
}

function routeOf(path: string): Route {
  const template = withoutQuery(path);
  const shape = template.replace(PATH_VARIABLE, VARIABLE);
  return { template, shape, segments: shape.split("/") };
}

/** The first segment with fixed text that an argument must hold after a slash to spell the longer path. */
function turningOf(longer: readonly string[], own: readonly string[]): string {
  const start = longer.findIndex((segment, index) => segment !== own[index] && !own[index]?.includes(VARIABLE));
  const added = longer.slice(start, start + longer.length - own.length);
  return added.find((segment) => segment !== VARIABLE) ?? "*";
}

/** Of two templates that match one path, the one with more fixed text where they first differ takes it. */
function takesPrecedence(other: readonly string[], own: readonly string[]): boolean {
  if (other.length !== own.length) return false;
  const first = own.findIndex((segment, index) => segment !== other[index]);
  const [ours = "", theirs = ""] = [own[first], other[first]];
  if (!ours.includes(VARIABLE) || fixedLength(theirs) <= fixedLength(ours)) return false;
  return own.every((segment, index) => overlap(segment, other[index] ?? ""));
}

function fixedLength(segment: string): number {
  return segment.replaceAll(VARIABLE, "").length;
}

function overlap(one: string, other: string): boolean {
  const covers = (template: string, text: string): boolean =>
    template.includes(VARIABLE) && pathPattern(template).test(text);
  return one === other || covers(one, other) || covers(other, one);
}
