import type { Passage, ResearchHandlers, SearchArgs } from "../generated/research.js";

const collections: Record<SearchArgs["collection"], Passage[]> = {
  interviews: [
    { id: "interview-1", text: "Our field teams lose signal every day, so they need to work offline." },
    { id: "interview-2", text: "We export to a spreadsheet each week, because the reports cannot be filtered." },
  ],
  incidents: [
    { id: "incident-1", text: "Edits made offline overwrote newer ones when a tablet reconnected." },
    { id: "incident-2", text: "A large export held the database for nine minutes." },
  ],
};

const wordsOf = (text: string): string[] => text.toLowerCase().match(/\p{L}+/gu) ?? [];

export default {
  search({ collection, query }, { state }) {
    const wanted = new Set(wordsOf(query));
    const found = collections[collection].filter(({ text }) => wordsOf(text).some((word) => wanted.has(word)));
    // Both branches write this key. `update` loses neither's change, and sorting hides which came first.
    state.update("retrieved", (ids) => [...new Set([...ids, ...found.map(({ id }) => id)])].sort());
    return found;
  },
} satisfies ResearchHandlers;
