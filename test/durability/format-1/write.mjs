// Fills a store through a built copy of release 0.1.0. README.md says how to run it.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { brotliCompressSync, constants, gunzipSync } from "node:zlib";
import { shop } from "./agent.mjs";

const [release, address, baseFile] = process.argv.slice(2);
const adk = await import(pathToFileURL(join(release, "dist/index.js")).href);
const store = await (address.startsWith("postgres") ? adk.postgresStore : adk.sqliteStore)(address);

// The base goes to a file that both databases share, and its row is left empty.
const { keep } = store.bases;
store.bases.keep = (hash, bytes) =>
  keep(hash, async () => {
    const params = { [constants.BROTLI_PARAM_QUALITY]: 11, [constants.BROTLI_PARAM_LGWIN]: 24 };
    if (baseFile) writeFileSync(baseFile, brotliCompressSync(gunzipSync(await bytes()), { params }));
    return Buffer.alloc(0);
  });

const python = (code) => ({ call: "python", args: { code } });
const agent = shop(adk, {
  desk: [
    python("import os\nitems = {'kettle': 3}\ndouble = lambda n: 2 * n\nwith open('note', 'w') as f: f.write('é')"),
    { text: "Noted." },
    python("items['cup'] = 4"),
    { call: "cashier", args: { request: "Take five cents." } },
    { text: "Forgotten." },
  ],
  cashier: [{ call: "pay", args: { cents: 5 } }],
});
const runner = new adk.Runner({ appName: "app", agent, store });
const key = { appName: "app", userId: "u", sessionId: "s" };
await runner.ask({ ...key, message: "My kettle is red.", state: { own: "ü", "user:k": [1], "app:k": null } });
for (const text of ["v0", "v1"]) await store.artifacts.save(key, "notes", { text });
await store.artifacts.save(key, "user:logo", adk.inlineData("image/png", Uint8Array.of(1)));
await runner.ask({ ...key, message: "Pay." });

const deleted = { userId: "u", sessionId: "deleted" };
await runner.ask({ ...deleted, message: "deletedearlier ".repeat(4000) });
await runner.sessions.delete(deleted);
await runner.close();
await store.close();
