/** `find_station` and `find-station` become `FindStation`. Letters of any script are kept. */
export function pascalCase(name: string): string {
  const words = name.split(/[^\p{L}\p{Nd}\p{Mn}\p{Mc}]+/u);
  return words.map((word) => word.replace(/^./u, (first) => first.toUpperCase())).join("");
}

/** The names that every provider accepts for a tool. */
export const TOOL_NAME = /^[A-Za-z_][A-Za-z0-9_-]{0,63}$/;
