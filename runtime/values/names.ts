/** `find_station` and `find-station` become `FindStation`. Letters of any script are kept. */
export function pascalCase(name: string): string {
  const words = name.split(/[^\p{L}\p{Nd}\p{Mn}\p{Mc}]+/u);
  return words.map((word) => word.replace(/^./u, (first) => first.toUpperCase())).join("");
}

/** Why some provider would refuse a tool of this name, or `undefined` when all accept it. */
export function toolNameProblem(name: string): string | undefined {
  if (/^[A-Za-z_][A-Za-z0-9_-]{0,63}$/.test(name)) return undefined;
  return `providers refuse the tool name ${JSON.stringify(name)}: use up to 64 ASCII letters, digits, _ and -, and start with a letter or _`;
}
