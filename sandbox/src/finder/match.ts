/** Finds the pages for a message, a code or a whole traceback. A search by words cannot: most of them are the reader's. */
import { PAGES, type Page } from "./pages.ts";

const FEW_WORDS = 8;
const PART_OF_A_PHRASE = 3;
/** It follows another error and never explains it, so it goes last. */
const ONLY_A_CONSEQUENCE = "errors/transaction-is-aborted/";

/** With a space at each end, so that `includes` finds whole words. */
const spaced = (text: string) => ` ${(text.toLowerCase().match(/[a-z0-9]+/g) ?? []).join(" ")} `;

/** The best first. A page is left out if all that led to it is a vaguer name for what led to a better one. */
export function pagesFor(text: string): Page[] {
  const words = spaced(text);
  const found = PAGES.map((page) => ({ page, score: scoreOf(page, words) })).filter(({ score }) => score > 0);
  const best = Math.max(...found.map(({ score }) => score));
  const told = found.filter(({ page, score }) => score === best || spaced(page.phrases[0] ?? "").length === score);
  const rank = ({ page, score }: (typeof told)[number]) => (page.address === ONLY_A_CONSEQUENCE ? 0 : score);
  return told.sort((one, other) => rank(other) - rank(one)).map(({ page }) => page);
}

/** The length of the longest name in the text. The server's own message counts before any other. */
function scoreOf(page: Page, words: string): number {
  const count = words.split(" ").length - 2;
  const phrases = page.phrases.map(spaced);
  if (phrases[0] && words.includes(phrases[0])) return phrases[0].length;
  const names = count <= FEW_WORDS ? [...phrases, ...(page.terms ?? []).map(spaced)] : phrases;
  const isCutShort = count >= PART_OF_A_PHRASE && phrases.some((phrase) => phrase.startsWith(words.trimEnd()));
  const longest = Math.max(
    isCutShort ? words.length : 0,
    ...names.map((name) => (words.includes(name) ? name.length : 0)),
  );
  return longest / 100;
}
