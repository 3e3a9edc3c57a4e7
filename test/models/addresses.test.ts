import { createMistral } from "@ai-sdk/mistral";
import { aiSdkModel, providerModel } from "adk-gen";
import { expect, test } from "vitest";
import { generate, json, listening, loopback, raw } from "../support/loopback.js";
import { KEY, openAi } from "../support/openai.js";

const NOT_FOUND = raw("Not Found", "text/plain", 404);

test.each([
  [{ provider: "openai" }, "/base/chat/completions"],
  [{ provider: "gemini" }, "/base/v1beta/models/gemini-2.5-flash:streamGenerateContent"],
  [{ provider: "anthropic" }, "/base/v1/messages"],
] as const)("a 404 from %j names the method and the path, and not the query", async (declaration, path) => {
  const { url } = await loopback(NOT_FOUND);
  const model = providerModel({ ...declaration, name: "gemini-2.5-flash", baseUrl: `${url}/base?tenant=acme` });
  await expect(generate(model)).rejects.toMatchObject({
    message: `the model ${model.name} failed with status 404 for POST ${path}: Not Found`,
  });
});

test("a 404 from an AI SDK model names the path too", async () => {
  const { url } = await loopback(NOT_FOUND);
  const model = aiSdkModel(createMistral({ baseURL: `${url}/base`, apiKey: KEY })("m"));
  await expect(generate(model)).rejects.toThrow("status 404 for POST /base/chat/completions: Not Found");
});

test.each([404, 405, 501])("%i from another server's Responses API points to Chat Completions", async (status) => {
  const { model } = await openAi({}, raw("No", "text/plain", status));
  await expect(generate(model)).rejects.toThrow(/ for POST \/responses: No\nIf the server .*"api: chat"/);
});

test("a 404 that blames the model's name gets no hint", async () => {
  const { model } = await openAi({}, json({ error: { message: "No such model", code: "model_not_found" } }, 404));
  await expect(generate(model)).rejects.toThrow(/for POST \/responses: No such model$/);
});

test("a key in the path is hidden, also where the server quotes it", async () => {
  const { url } = await listening((response, { url }) => response.writeHead(404).end(`Cannot POST ${url}`));
  const declaration = {
    provider: "openai",
    name: "m",
    baseUrl: `${url}/gw_7fK2mQ9xLp41/own-key/v1`,
    apiKeyEnv: "OWN",
  } as const;
  const path = "/[secret]/[key]/v1/chat/completions";
  await expect(generate(providerModel(declaration, { env: { OWN: "own-key" } }))).rejects.toMatchObject({
    message: `the model openai/m failed with status 404 for POST ${path}: Cannot POST ${path}`,
    cause: { request: `POST ${path}` },
  });
});

test.each([
  ["openai", "OPENAI_BASE_URL", "localhost:8080/v1", "must be a URL"],
  ["gemini", "GOOGLE_GEMINI_BASE_URL", "not a url", "must be a URL"],
  ["anthropic", "ANTHROPIC_BASE_URL", "http://me:hidden@127.0.0.1", "cannot hold a user or a password"],
  ["ollama", "OLLAMA_HOST", "not a host", "must be a URL"],
])("a bad address for %s names %s", async (provider, variable, value, problem) => {
  const env = { OPENAI_API_KEY: KEY, GOOGLE_API_KEY: KEY, ANTHROPIC_API_KEY: KEY, [variable]: value };
  await expect(generate(providerModel(`${provider}/m`, { env }))).rejects.toThrow(
    `the model ${provider}/m cannot be called: its address, in ${variable}, ${problem}`,
  );
});
