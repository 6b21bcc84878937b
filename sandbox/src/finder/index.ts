/** Leads from a pasted error to its page: in `<lesson-error-finder>`, and at the top of the site's search results. */
import { siteUrl } from "../engine/runtime.ts";
import { element } from "../lesson/dom.ts";
import type { Page } from "./pages.ts";

const REPORT = /Process \d+ waits for|LATEST DETECTED DEADLOCK|\*\*\* \(1\) TRANSACTION/;
const NOTHING =
  "None of the errors on this site is in that text. Paste the message too, or look through the tables below.";

const pagesFor = async (text: string) => (await import("./match.ts")).pagesFor(text);
const link = ({ address, title }: Page) => element("a", { href: siteUrl + address }, title);

export class LessonErrorFinder extends HTMLElement {
  #box = element("textarea", { rows: 4, spellcheck: false, className: "paste-box" });
  #answer = element("div", { role: "status", className: "finder-answer" });

  connectedCallback(): void {
    const label = element("label", {}, "Paste the message, the code or the whole traceback. It stays in your browser.");
    label.append(this.#box);
    this.replaceChildren(label, this.#answer);
    this.#box.addEventListener("input", () => this.#show());
  }

  async #show(): Promise<void> {
    const text = this.#box.value;
    const pages = await pagesFor(text);
    if (text !== this.#box.value) return;
    const found = pages.map((page) => element("p", { className: "finder-page" }, link(page)));
    if (REPORT.test(text)) {
      const diagnose = element("a", { href: `${siteUrl}deadlock-report/` }, "have it reproduced and fixed");
      found.push(element("p", {}, "This is a deadlock's report, so you can also ", diagnose, "."));
    }
    this.#answer.replaceChildren(...(found.length || !text.trim() ? found : [element("p", {}, NOTHING)]));
  }
}

/** The theme empties and refills its list for each query, so our entries are put back whenever it has done so. */
export function leadTheSearch(): void {
  const input = document.querySelector<HTMLInputElement>(".md-search__input");
  const list = document.querySelector(".md-search-result__list");
  if (!input || !list) return;
  let entries: HTMLElement[] = [];
  const place = () => {
    list.parentElement?.classList.toggle("is-led", entries.length > 0);
    if (entries.length && list.firstElementChild !== entries[0]) list.prepend(...entries);
  };
  const update = async () => {
    const query = input.value;
    const pages = query.trim() ? await pagesFor(query) : [];
    if (query !== input.value) return;
    for (const entry of entries) entry.remove();
    entries = pages.map(searchEntry);
    place();
  };
  new MutationObserver(place).observe(list, { childList: true });
  for (const event of ["input", "focus"]) input.addEventListener(event, update);
  input.form?.addEventListener("reset", () => setTimeout(update));
}

function searchEntry(page: Page): HTMLElement {
  const article = element(
    "article",
    { className: "md-search-result__article md-typeset" },
    element("h1", {}, page.title),
  );
  article.dataset.mdScore = "1000000"; // Enter follows the result with the highest score.
  article.prepend(element("div", { className: "md-search-result__icon md-icon" }));
  const anchor = element(
    "a",
    { href: siteUrl + page.address, className: "md-search-result__link", tabIndex: -1 },
    article,
  );
  return element("li", { className: "md-search-result__item" }, anchor);
}
