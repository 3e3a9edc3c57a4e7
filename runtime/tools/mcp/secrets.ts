import type { McpEndpoint, McpServer } from "./server.js";

/** The values among a server's settings that may be secret, as the server could quote them. */
export function secretsOf(server: McpServer, declared: readonly string[] = []): string[] {
  const values = [...declared, ...("url" in server ? endpointValues(server) : Object.values(server.env ?? {}))];
  const trimmed = values.map((value) => value.trim());
  return [...new Set([...trimmed, ...trimmed.map(encodeURIComponent)])];
}

function endpointValues({ url, headers = {} }: McpEndpoint): string[] {
  const values = Object.values(headers);
  const withoutScheme = values.map((value) => value.replace(/^\s*\S+\s+/, ""));
  const { searchParams, pathname } = new URL(url);
  // Some services put a key in the path. The usual paths are no secret, and occur in other tools' errors.
  const paths = /^(\/(api|mcp|v\d+))*\/?$/.test(pathname) ? [] : [pathname];
  return [url, ...searchParams.values(), ...paths, ...values, ...withoutScheme];
}
