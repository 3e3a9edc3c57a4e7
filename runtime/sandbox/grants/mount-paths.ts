export const TMP = "/tmp";
export const ARTIFACTS = "/artifacts";
const INTERPRETER_FOLDERS: readonly string[] = ["/dev", "/lib", TMP];

/** Whether a normal absolute path is `folder` or lies below it. */
export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder === "/" ? folder : `${folder}/`);
}

/** Why a folder cannot be mounted at this path, or `undefined` when it can. */
export function mountPathProblem(path: string, systemFolders: readonly string[] = []): string | undefined {
  if (!path.startsWith("/")) return "is not absolute";
  if (path === "/") return "would hide the interpreter's own folders";
  const names = path.slice(1).split("/");
  if (names.includes("..")) return 'holds ".."';
  if (names.includes(".") || names.includes("")) return 'holds ".", a doubled slash or a trailing slash';
  if (path.includes("\0")) return "holds a NUL character";
  const hidden = [...INTERPRETER_FOLDERS, ...systemFolders].find((folder) => isWithin(folder, path));
  return hidden && `would hide part of the interpreter's own ${hidden}`;
}

/** Why this cannot be the path of a host folder, or `undefined` when it can. */
export function hostFolderProblem(from: string): string | undefined {
  if (from.startsWith("~")) return "~ is not expanded";
  return from.includes("\0") ? "a path holds no NUL character" : undefined;
}
