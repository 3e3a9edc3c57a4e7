import { createMistral } from "@ai-sdk/mistral";
import { createMistral as createOlderMistral } from "ai-6-mistral";
import { json, listening, type Reply } from "../loopback.js";
import { LONE_SURROGATE } from "../strict-providers.js";
import type { Answer } from "./api.js";
import { bedrock } from "./bedrock.js";
import { mistralOn } from "./mistral.js";

export const PACKAGES = { bedrock, mistral: mistralOn(createMistral), "mistral v3": mistralOn(createOlderMistral) };

export type Package = keyof typeof PACKAGES;

export const PACKAGE_NAMES = Object.keys(PACKAGES) as Package[];

/**
 * A real provider's model on a loopback server, which gives these answers in order and refuses what the real API
 * refuses. `refusals` holds the reason for each refused request.
 */
export async function packagedModel(name: Package, ...answers: (Answer | Reply)[]) {
  const api = PACKAGES[name];
  const refusals: string[] = [];
  let calls = 0;
  const { url, requests } = await listening((response, request) => {
    const isBroken = LONE_SURROGATE.test(JSON.stringify(request.body));
    const problem = isBroken ? "The body is not valid JSON." : api.problems(request.body).next().value;
    if (problem) refusals.push(problem);
    const answer = problem ? api.error(400, problem) : (answers.shift() ?? api.error(403, "No answer is left."));
    if (typeof answer === "function") return answer(response, request);
    const ids = answer.calls?.map(() => `c${1e7 + calls++}`) ?? [];
    if (!api.isStream(request)) return json(api.whole(answer, ids))(response, request);
    const { type, body, end, fault } = api.stream(answer, ids);
    const { ending } = answer;
    const frames = [...body, ...(ending === "fault" ? [fault] : ending ? [] : end)];
    response.writeHead(200, { "content-type": type }).write(Buffer.concat(frames), () => {
      if (ending === "lost") setTimeout(() => response.destroy(), 50);
      else if (ending !== "stall") response.end();
    });
  });
  return { model: api.create(url, api.modelId), url, requests, refusals };
}
