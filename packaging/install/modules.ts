const MODULE_FILE = /^((?:[A-Za-z_]\w*\/)*[A-Za-z_]\w*)(?:\.py|(?:\.[^/]*)?\.so)$/;
/** Private modules, and what wheels often hold by mistake. */
const STRAY = /(?:^|\.)(?:_\w*|tests?|test_\w+|testing|conftest|setup|docs?|examples?|benchmarks?|scripts|bin)(?:\.|$)/;

/**
 * The outermost modules and regular packages among the paths of installed files. One that lies in a namespace package
 * has a dotted name.
 */
export function outermostModules(files: readonly string[]): string[] {
  const modules = new Set(files.flatMap((file) => MODULE_FILE.exec(file)?.[1]?.replaceAll("/", ".") ?? []));
  const outermost = [...modules].map((name) => {
    const parts = name.split(".");
    const prefixes = parts.map((_, index) => parts.slice(0, index + 1).join("."));
    return prefixes.find((prefix) => modules.has(`${prefix}.__init__`)) ?? name;
  });
  return [...new Set(outermost)];
}

export function isStray(module: string): boolean {
  return STRAY.test(module);
}

/** The modules that a project is installed for: those that are named after it or, if none is, all but the stray ones. */
export function mainModules(project: string, files: readonly string[]): string[] {
  const modules = outermostModules(files);
  const namesakes = modules.filter((name) => name.toLowerCase().replace(/[._]+/g, "-") === project);
  return namesakes.length > 0 ? namesakes : modules.filter((name) => !isStray(name));
}
