import { existsSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { hasErrors } from "../../generator/diagnostics/diagnostic.js";
import { renderTemplate } from "../../generator/emit/template.js";
import { slashed, slashedPath } from "../../runtime/machine/host-path.js";
import { packageFile } from "../../runtime/machine/package-file.js";
import { buildProject } from "../build-project.js";
import { EXIT, type ExitCode } from "../exit.js";
import { createFile } from "../output-files.js";
import { ownPackage, readManifest } from "../own-package.js";
import { openProject } from "../project-files.js";
import { printDiagnostics } from "../terminal/diagnostics.js";
import { inert } from "../terminal/text.js";

/** Each file of a new project, and its template. npm leaves dotfiles out of a package, so the templates are flat. */
const FILES = {
  "package.json": "package.json",
  "tsconfig.json": "tsconfig.json",
  ".gitignore": "gitignore",
  ".github/workflows/agents.yml": "workflow.yml",
  "spec/assistant.agent.yaml": "assistant.agent.yaml",
  "spec/assistant.handlers.ts": "assistant.handlers.ts",
  "scripts/demo.yaml": "demo.yaml",
  "data/expenses.csv": "expenses.csv",
  "data/receipts.csv": "receipts.csv",
} as const;

const SCRIPTS = ["npm start", "npm test", "npm run dev"];

/** These replace `SCRIPTS` in a project that already had a package.json, which lacks those scripts. */
const COMMANDS = [
  'npx adk-gen run spec/assistant.agent.yaml "What did the trip cost?" --script scripts/demo.yaml --save out',
  "npx adk-gen test",
  "npx adk-gen dev --script scripts/demo.yaml",
];

/** Creates what is missing, and overwrites nothing. */
export function init(folder: string): ExitCode {
  const dir = resolve(folder);
  const { dependencies, devDependencies } = ownPackage();
  const data = {
    name: JSON.stringify(packageName(dir)),
    adkGen: JSON.stringify(ownSource(dir)),
    nodeTypes: JSON.stringify(dependencies?.["@types/node"]),
    typescript: JSON.stringify(devDependencies?.typescript),
  };
  const kept: string[] = [];
  for (const [path, template] of Object.entries(FILES)) {
    const isCreated = createFile(join(dir, path), () => renderTemplate(`project/${template}`, data));
    if (!isCreated) kept.push(path);
  }
  const { diagnostics } = buildProject(openProject(join(dir, "spec"), join(dir, "generated")), "write");
  printDiagnostics(diagnostics);

  const install = existsSync(join(dir, "node_modules/adk-gen")) ? [] : [`npm install adk-gen@${data.adkGen}`];
  const steps = [
    ...(dir === process.cwd() ? [] : [`cd ${asShellWord(slashed(folder))}`]),
    ...(kept.includes("package.json") ? [...install, ...COMMANDS] : ["npm install", ...SCRIPTS]),
  ];
  const lines = [
    ...Object.keys(FILES).map((path) => `${kept.includes(path) ? "kept   " : "created"} ${path}`),
    "\nThe example runs with no API key:",
    ...steps.map((step) => `  ${step}`),
  ];
  process.stdout.write(inert(`${lines.join("\n")}\n`));
  return hasErrors(diagnostics) ? EXIT.failed : EXIT.done;
}

function asShellWord(path: string): string {
  return /^[\w./:-]+$/.test(path) ? path : JSON.stringify(path);
}

function packageName(dir: string): string {
  const dashed = basename(dir)
    .toLowerCase()
    .replace(/[^a-z0-9]+/g, "-");
  return dashed.replace(/^-|-$/g, "") || "agents";
}

/**
 * Returns the dependency that gives a new project this same adk-gen: the one that it was installed by, or else its
 * folder.
 */
function ownSource(dir: string): string {
  const root = packageFile(".");
  const fileFromProject = (path: string): string => `file:${slashedPath(dir, path)}`;
  if (basename(dirname(root)) !== "node_modules") return fileFromProject(root);
  const installer = dirname(dirname(root));
  const manifest = existsSync(join(installer, "package.json"))
    ? readManifest(join(installer, "package.json"))
    : undefined;
  const source =
    manifest?.dependencies?.["adk-gen"] ?? manifest?.devDependencies?.["adk-gen"] ?? `^${ownPackage().version}`;
  return source.startsWith("file:") ? fileFromProject(resolve(installer, source.slice("file:".length))) : source;
}
