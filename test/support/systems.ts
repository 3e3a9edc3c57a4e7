/** Names that are not UTF-8, paths of any length and `/proc` are Linux's alone. */
export const ON_LINUX = process.platform === "linux";

/** Windows has no file modes and no signals that a program can catch from another. */
export const ON_WINDOWS = process.platform === "win32";
