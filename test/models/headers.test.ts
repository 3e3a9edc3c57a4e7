import { providerModel } from "adk-gen";
import { expect, test } from "vitest";
import { saying } from "../support/apis.js";
import { generate, json, loopback } from "../support/loopback.js";
import { STRICT_APIS, strictProvider } from "../support/strict-providers.js";

const headers = { "X-Team": "Team hidden-0123456789" };
const modelAt = (baseUrl: string, more = {}) =>
  providerModel({ provider: "openai", name: "m", baseUrl, headers, secretHeaders: ["X-Pass"], ...more });
const redirect = (location: string) => json({}, 307, { location });

test.each(STRICT_APIS)("%s is sent the model's headers, which replace the SDK's own", async (api) => {
  const declaration = { headers: { ...headers, authorization: "Basic own" } };
  const { model, requests } = await strictProvider(api, { reply: () => ({ text: "Hi." }), declaration });
  await generate(model);
  expect(requests[0].headers).toMatchObject({ "x-team": headers["X-Team"], authorization: "Basic own" });
});

test("headers follow a redirect only within the server's origin", async () => {
  const other = await loopback();
  const own = await loopback(redirect("/moved"), saying("chat", "Hi."), redirect(other.url));
  await generate(modelAt(own.url));
  expect(own.requests[1]).toMatchObject({
    url: "/moved",
    headers: { "x-team": headers["X-Team"] },
    body: { model: "m" },
  });
  await expect(generate(modelAt(own.url))).rejects.toThrow("the model's headers are not sent there");
  expect(other.requests).toEqual([]);
});

test("no error quotes a secret header's value, and no reply keeps a key from the address", async () => {
  const call = { id: "c1", name: "t", args: {} };
  const { url } = await loopback(
    json({ error: { message: "No team hidden-0123456789" } }, 403),
    saying("chat", "", [call]),
  );
  await expect(generate(modelAt(url, { headers: { "X-Pass": headers["X-Team"] } }))).rejects.toThrow(
    /No team \[secret\]$/,
  );
  await expect(generate(modelAt(url, { headers: { "X-Team": "hidden\nvalue" } }))).rejects.toThrow(
    /its header X-Team holds characters that no header may$/,
  );
  const { whole } = await generate(modelAt(`${url}?key=hidden-key`));
  expect(whole.content.parts[0].replay.source).toBe(`openai chat ${url}?key=[secret]`);
});

test("an error loses the key in the address, and keeps the value of an ordinary header", async () => {
  const { url } = await loopback(json({ error: { message: "Bad urlsecret123, see billing page" } }, 403));
  const model = modelAt(`${url}?api-key=urlsecret123`, { headers: { "X-Team": "billing" } });
  await expect(generate(model)).rejects.toThrow(/Bad \[secret\], see billing page$/);
  expect(model.secrets()).toEqual(["urlsecret123"]);
});

test("the address's query follows a redirect within the origin", async () => {
  const { url, requests } = await loopback(redirect("/moved"), saying("chat", "Hi."));
  await generate(modelAt(`${url}?key=k`, { headers: undefined }));
  expect(requests[1].url).toBe("/moved?key=k");
});
