import { randomUUID } from "node:crypto";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { Runner } from "adk-gen";
import { createHandler, nodeHandler } from "adk-gen/server";
import { build } from "esbuild";
import express from "express";
import { createShop } from "../generated/shop.js";
import handlers from "./shop.handlers.js";
import { accountOf, signIn } from "./sign-in.js";
import { standInModel } from "./stand-in-model.js";

const { PORT = "3000", PASSWORD = randomUUID(), MODEL } = process.env;

const agents = createHandler({
  runners: [new Runner({ appName: "shop", agent: createShop({ handlers, model: MODEL ?? standInModel }) })],
  authenticate(_request, incoming) {
    const account = incoming && accountOf(incoming);
    return account && { userId: account.name, scopes: ["approve", "code:execute"], locals: { account } };
  },
});

const page = await build({
  entryPoints: [join(import.meta.dirname, "page", "page.tsx")],
  bundle: true,
  minify: true,
  write: false,
});

const server = express()
  .use(signIn(PASSWORD))
  .use("/agents", nodeHandler(agents))
  .get("/page.js", (_request, response) => response.type("js").send(page.outputFiles[0]?.text))
  .get("/", (_request, response) => response.sendFile("page/index.html", { root: import.meta.dirname }))
  .listen(Number(PORT), "127.0.0.1", (error) => {
    if (error) throw error;
    console.log(`http://127.0.0.1:${(server.address() as AddressInfo).port}`);
    if (!process.env.PASSWORD) console.log(`Sign in under any name, with the password ${PASSWORD}`);
  });
