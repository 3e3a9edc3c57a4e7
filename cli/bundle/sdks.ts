import type { Plugin } from "esbuild";
import type { AppDeclaration } from "../../runtime/app/declaration.js";
import { modelChain } from "../../runtime/app/named-models.js";
import { packageFile } from "../../runtime/machine/package-file.js";
import { apiOf } from "../../runtime/models/reference.js";
import { contains } from "../../runtime/sandbox/grants/mount-danger.js";
import { getOwn } from "../../runtime/values/json.js";
import { CommandError } from "../exit.js";
import { packageNameOf } from "./contents.js";
import { findPackage } from "./npm-packages.js";

const MCP_SDK = "@modelcontextprotocol/client";
const MODEL_SDKS: Readonly<Record<ReturnType<typeof apiOf>, string>> = {
  responses: "openai",
  chat: "openai",
  gemini: "@google/genai",
  anthropic: "@anthropic-ai/sdk",
};
/** What a bundle holds only when it is used. `undici` never is, since it only downloads wheels. */
const OPTIONAL = [...Object.values(MODEL_SDKS), MCP_SDK, "undici"];

/** The SDKs that these apps use. It throws if one is not installed. */
export function sdksOf(apps: readonly AppDeclaration[]): string[] {
  return apps.flatMap(({ name, agents, models, mcp = {} }) => {
    const used = Object.values(agents).flatMap((agent) =>
      agent.kind === "model" ? [...modelChain(agent.model, (key) => getOwn(models, key)).values()] : [],
    );
    const sdks = [...used.map((model) => MODEL_SDKS[apiOf(model)]), ...(Object.keys(mcp).length > 0 ? [MCP_SDK] : [])];
    const absent = sdks.find((sdk) => findPackage(sdk, packageFile(".")) === undefined);
    if (absent) throw new CommandError(`"${name}" needs a package that is not installed; run "npm install ${absent}"`);
    return sdks;
  });
}

/** The SDKs that code may use when it names these of the library's constructors. */
export function sdksOfCode(names: ReadonlySet<string>): string[] {
  return [
    ...(names.has("providerModel") ? Object.values(MODEL_SDKS) : []),
    ...(names.has("mcpToolset") ? [MCP_SDK] : []),
  ];
}

/** Gives the library a module that throws in place of each other SDK. */
export function onlySdks(sdks: readonly string[]): Plugin {
  return {
    name: "only-sdks",
    setup(build) {
      build.onResolve({ filter: /^[@\w]/ }, ({ path, importer }) => {
        const name = packageNameOf(path);
        const isLeftOut = OPTIONAL.includes(name) && !sdks.includes(name) && contains(packageFile("dist"), importer);
        return isLeftOut ? { path: name, namespace: "left-out" } : undefined;
      });
      build.onLoad({ filter: /^/, namespace: "left-out" }, ({ path }) => ({
        contents: `module.exports = {}; throw new Error("this bundle lacks ${path}, since no spec uses it");`,
      }));
    },
  };
}
