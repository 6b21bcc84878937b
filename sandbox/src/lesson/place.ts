/**
 * Where the reader is on a page. A new address opens whatever tab or fold its target is in. Back, Forward and a reload
 * return to where the reader had got to, which each entry of the history keeps for itself.
 */
import { findAll } from "./dom.ts";

/** The page's length changes as stages are played, so the place is kept as a distance from a block of the page. */
interface Place {
  block: number;
  top: number;
  folds: number[];
}

const folds = () => findAll<HTMLDetailsElement>(document, ".md-content details:not(.sb-root *, .exercise-evidence *)");
const blocks = () => findAll(document, ":is(.md-content__inner, .essay, .part-panel) > :not(.essay, lesson-part)");

export function keepPlace(): void {
  const all = blocks();
  const block = all.findIndex((each) => each.getBoundingClientRect().bottom > 100);
  const open = folds().flatMap((fold, at) => (fold.open ? at : []));
  const place: Place = { block, top: all[block]?.getBoundingClientRect().top ?? 0, folds: open };
  history.replaceState({ ...history.state, place }, "");
}

export function followAddress(): void {
  history.scrollRestoration = "manual";
  let timer: ReturnType<typeof setTimeout> | undefined;
  const keepSoon = () => {
    clearTimeout(timer);
    timer = setTimeout(keepPlace, 150);
  };
  const arrive = (place: Place | undefined) => {
    const target = reveal(location.hash);
    if (place) restore(place);
    else if (target) show(target);
  };

  const first: Place | undefined = history.state?.place;
  arrive(first);
  // The typefaces may arrive later and move the text, and the browser itself scrolls to the fragment as the page loads.
  const untouched = new AbortController();
  for (const type of ["wheel", "pointerdown", "keydown", "popstate"]) addEventListener(type, () => untouched.abort());
  addEventListener("load", async () => {
    const settled = scrollY;
    await document.fonts.ready;
    if (!untouched.signal.aborted && (first || scrollY === settled)) arrive(first);
  });

  addEventListener("popstate", ({ state }) => {
    clearTimeout(timer);
    // After the browser's own jump to a fragment, which follows this event.
    requestAnimationFrame(() => arrive(state?.place));
  });
  addEventListener("scroll", keepSoon, { passive: true });
  addEventListener("toggle", keepSoon, true);
  addEventListener("beforeunload", keepPlace);
  addEventListener(
    "click",
    ({ target }) => {
      const link = target instanceof Element ? target.closest("a:not([role=tab])") : null;
      if (!(link instanceof HTMLAnchorElement)) return;
      // A link to the address that is already showing makes no new entry, though the reader may have closed the fold since.
      if (link.href !== location.href) return keepPlace();
      history.replaceState(null, "");
      arrive(undefined);
    },
    true,
  );
}

function restore({ block, top, folds: open }: Place): void {
  for (const [at, fold] of folds().entries()) fold.open = open.includes(at);
  const anchor = blocks()[block];
  if (anchor) scrollBy(0, anchor.getBoundingClientRect().top - top);
}

function reveal(fragment: string): HTMLElement | undefined {
  const target = document.getElementById(fragment.slice(1));
  if (!target) return undefined;
  const forward = target.matches(".moved") && target.querySelector("a");
  if (forward) location.replace(forward.href);
  target.dispatchEvent(new Event("reveal", { bubbles: true }));
  return target;
}

function show(target: HTMLElement): void {
  target.querySelector(":scope > .example-fold")?.setAttribute("open", "");
  for (let box = target.parentElement; box; box = box.parentElement) {
    if (box instanceof HTMLDetailsElement) box.open = true;
    if (box.matches(".tabbed-block") && box.parentElement) {
      const choices = box.closest(".tabbed-set")?.querySelectorAll<HTMLInputElement>(":scope > input");
      choices?.[[...box.parentElement.children].indexOf(box)]?.click();
    }
  }
  if (target.matches(".tab-heading")) scrollTo(0, 0);
  else target.scrollIntoView();
}
