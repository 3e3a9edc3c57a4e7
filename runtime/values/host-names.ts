// What the file systems of macOS and Windows make of a name.

/** Windows reads these as separators, streams and wildcards, and drops a final dot or space. */
export const WINDOWS_CHARACTERS: RegExp = /[\p{Cc}\p{Cs}/\\<>:"|?*]|[. ]$/gu;

/** Windows takes such a name for a device in any folder, whatever its extension. */
export function isWindowsDevice(name: string): boolean {
  return /^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[\d¹²³]) *(\.|$)/i.test(name);
}

/** Whether each name between a path's slashes is, on Windows, the name of an ordinary file and of no other. */
export function isPlainOnWindows(path: string): boolean {
  return path.split("/").every((name) => name.search(WINDOWS_CHARACTERS) < 0 && !isWindowsDevice(name));
}

/**
 * The same text for all spellings that one of those file systems may take for one name. Case is folded both ways, since
 * `ſ` and `ß` are already lower case, and macOS's HFS+ passes over invisible marks.
 */
export function foldedName(name: string): string {
  if (/^[ -~]*$/.test(name)) return name.toLowerCase();
  const visible = name.replace(/[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g, "");
  return visible.toLowerCase().toUpperCase().toLowerCase().normalize();
}
