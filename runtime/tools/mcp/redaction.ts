import type { McpServer } from "./server.js";

/** A shorter value is hidden only where it stands alone, as it is part of too many words. */
const SHORT_VALUE = 4;

/** Hides a server's settings in a text, also where the server quotes them. */
export function redactor(server: McpServer, secrets: readonly string[]): (text: string) => string {
  const values = [...secrets, ...("url" in server ? endpointValues(server) : Object.values(server.env ?? {}))];
  const forms = values
    .map((value) => value.trim())
    .filter(Boolean)
    .flatMap((value) => [value, JSON.stringify(value).slice(1, -1), encodeURIComponent(value)])
    .sort((left, right) => right.length - left.length)
    .map((form) => {
      const literal = form.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
      return form.length < SHORT_VALUE ? `(?<![\\w.])${literal}(?!\\w)` : literal;
    });
  if (forms.length === 0) return (text) => text;
  const pattern = new RegExp(forms.join("|"), "g");
  return (text) => text.replace(pattern, "[hidden]");
}

function endpointValues({ url, headers = {} }: Extract<McpServer, { url: string }>): string[] {
  const values = Object.values(headers);
  const withoutScheme = values.map((value) => value.replace(/^\s*\S+\s+/, ""));
  const { searchParams, pathname } = new URL(url);
  return [url, ...searchParams.values(), ...(pathname === "/" ? [] : [pathname]), ...values, ...withoutScheme];
}
