/** How a session's own subfolder is named. No mount of a folder above it shows it, in this sandbox or any other. */
export const SESSION_FOLDER_PREFIX = "adk-session-";

export function isSessionFolder(name: string): boolean {
  return name.toLowerCase().startsWith(SESSION_FOLDER_PREFIX);
}
