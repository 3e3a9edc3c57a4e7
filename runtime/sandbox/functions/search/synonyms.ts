import { termOf } from "./terms.js";

/** Each line holds words that APIs and their callers use for one thing. A word may stand in several lines. */
const SYNONYMS = `
  create add new make open file register insert submit
  get fetch read retrieve show view look lookup load check inspect details describe
  list all search find browse query fetch enumerate filter
  update edit change modify set patch rename
  delete remove erase destroy drop purge clear discard
  cancel stop end abort terminate kill halt
  start begin launch run trigger execute
  restart reboot rerun retry
  enable activate
  disable deactivate suspend block
  approve accept grant confirm
  reject decline deny refuse
  send post notify
  copy duplicate clone
  move transfer
  merge combine deduplicate
  assign reassign allocate
  restore recover undelete
  verify validate check
  download export
  upload import
  book reserve
  close resolve finish complete
  subscribe watch follow
  user person member people someone
  customer client
  supplier vendor
  company organization organisation org business
  employee staff worker
  issue bug ticket
  comment note remark
  reply response answer
  label tag
  email mail
  folder directory dir
  image picture photo
  event meeting appointment
  price cost rate fee
  stock inventory
  report statistics stats metrics analytics
  history log audit
  settings configuration config preferences options
  permission access role
  recent latest newest last
  error failure violation breach
  repository repo
  database db
  url link
`;

const ALTERNATIVES = new Map<string, Set<string>>();
for (const line of SYNONYMS.trim().split("\n")) {
  const terms = line.trim().split(" ").map(termOf);
  for (const term of terms) {
    ALTERNATIVES.set(term, new Set([...(ALTERNATIVES.get(term) ?? []), ...terms.filter((other) => other !== term)]));
  }
}

/** The terms that may stand for this one. */
export function synonymsOf(term: string): Iterable<string> {
  return ALTERNATIVES.get(term) ?? [];
}
