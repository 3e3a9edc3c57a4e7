const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u;
const CODE_OR_ADDRESS = /`[^`]*`|\]\(\S*|https?:\S*/g;

/** The direction of most of a text's words. A browser goes by the first letter, which may begin a foreign name. */
export function directionOf(text: string): "ltr" | "rtl" | "auto" {
  if (!RIGHT_TO_LEFT.test(text)) return "ltr";
  const words = text.replace(CODE_OR_ADDRESS, " ").match(/\p{L}[\p{L}\p{M}]*/gu) ?? [];
  const lead = words.reduce((sum, word) => sum + (RIGHT_TO_LEFT.test(word) ? 1 : -1), 0);
  if (lead === 0) return "auto";
  return lead > 0 ? "rtl" : "ltr";
}
