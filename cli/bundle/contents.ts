import { sep } from "node:path";
import { CARRIED_FOLDER } from "../../runtime/machine/package-file.js";

export type Entry =
  | { readonly kind: "text"; readonly text: string }
  | { readonly kind: "copy"; readonly from: string }
  | { readonly kind: "link"; readonly to: string }
  | { readonly kind: "folder" };

/** What a bundle holds, by paths with forward slashes. Nothing is written until all of it is known. */
export type Contents = Map<string, Entry>;

/** Where a bundle's code lies. It has no subfolders, so every file in it is equally far from the bundle's root. */
export const CODE_FOLDER = `${CARRIED_FOLDER}/dist/chunks`;
export const ROOT_FROM_CODE = "../../../";

/** The same contents, moved into a folder. */
export function within(folder: string, contents: Contents): Contents {
  return new Map([...contents].map(([path, entry]) => [`${folder}/${path}`, entry]));
}

/** Whether a host path lies in an installed package. */
export function isInstalled(path: string): boolean {
  return path.split(sep).includes("node_modules");
}

/** The package that a bare specifier imports from. */
export function packageNameOf(specifier: string): string {
  return specifier.split("/", specifier.startsWith("@") ? 2 : 1).join("/");
}
