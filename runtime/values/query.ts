/** The address with each entry of `query`, as that is written, unless the address has one of that name. */
export function withQuery(address: URL, query: string): URL {
  const isMissing = (entry: string): boolean =>
    [...new URLSearchParams(entry).keys()].some((name) => !address.searchParams.has(name));
  const url = new URL(address);
  url.search = [address.search.slice(1), ...query.split("&").filter(isMissing)].filter(Boolean).join("&");
  return url;
}
