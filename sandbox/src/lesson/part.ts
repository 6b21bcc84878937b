/**
 * `<lesson-part>`: a part's four tabs. The address says which is open, so links, reloading and Back all work.
 * `<lesson-page>`: a lesson, which only needs its readout.
 */
import { find, findAll } from "./dom.ts";
import { keepPlace } from "./place.ts";
import { Readout } from "./readout.ts";

export class LessonPart extends HTMLElement {
  #tabs = findAll<HTMLAnchorElement>(this, ".part-tabs a");
  #panels = findAll(this, ".part-panel");
  #open = -1;
  /** How far each tab was scrolled when the reader left it. */
  #places = new Map<number, number>();
  #readout = new Readout(() => this.#panels[this.#open] ?? this);

  connectedCallback(): void {
    const list = find(this, ".part-tabs");
    list.role = "tablist";
    list.after(this.#readout.controls);
    this.#tabs.forEach((tab, index) => {
      const panel = this.#panels[index] as HTMLElement;
      tab.role = "tab";
      tab.setAttribute("aria-controls", panel.id);
      panel.role = "tabpanel";
      panel.setAttribute("aria-labelledby", tab.id);
      panel.addEventListener("reveal", () => this.#show(index));
      tab.addEventListener("click", (event) => {
        if (event.ctrlKey || event.metaKey || event.shiftKey) return;
        event.preventDefault();
        this.#choose(index);
      });
      tab.addEventListener("keydown", (event) => this.#onKey(event, index));
    });
    addEventListener("popstate", () => location.hash || this.#show(0));
    this.#show(0);
    this.dataset.ready = "";
  }

  #onKey(event: KeyboardEvent, index: number): void {
    const count = this.#tabs.length;
    const moves: Record<string, number> = {
      ArrowLeft: index + count - 1,
      ArrowRight: index + 1,
      Home: 0,
      End: count - 1,
      " ": index,
    };
    const next = moves[event.key];
    if (next === undefined || event.altKey) return;
    event.preventDefault();
    this.#choose(next % count);
  }

  #choose(index: number): void {
    const tab = this.#tabs[index] as HTMLAnchorElement;
    this.#places.set(this.#open, scrollY);
    keepPlace();
    if (location.hash !== tab.hash) history.pushState(null, "", tab.hash);
    this.#show(index);
    tab.focus({ preventScroll: true });
    const place = this.#places.get(index);
    if (place !== undefined) scrollTo(0, place);
    else if (this.getBoundingClientRect().top < 0) this.scrollIntoView();
  }

  #show(open: number): void {
    if (open === this.#open) return;
    this.#open = open;
    this.#readout.stop();
    this.#tabs.forEach((tab, index) => {
      tab.ariaSelected = String(index === open);
      tab.tabIndex = index === open ? 0 : -1;
      this.#panels[index]?.toggleAttribute("hidden", index !== open);
    });
    this.dataset.tab = this.#tabs[open]?.hash.slice(1);
  }
}

export class LessonPage extends HTMLElement {
  connectedCallback(): void {
    find(this, ".lesson-bar").append(new Readout(() => this).controls);
  }
}
