/** What is really in view, given that the header and a part's tabs stick to the top of the window. */

export function coveredHeight(): number {
  const bars = [...document.querySelectorAll<HTMLElement>(".md-header, .part-bar")];
  return bars.reduce((height, bar) => height + bar.offsetHeight, 0);
}

/** Scrolls as little as it can. `cover` is what else sticks to the window's edges. Of a tall target, the top shows. */
export function bringIntoView(target: Element, cover = { above: 0, below: 0 }): void {
  const { top, bottom } = target.getBoundingClientRect();
  const hiddenAbove = coveredHeight() + cover.above + 8 - top;
  const hiddenBelow = bottom - (innerHeight - cover.below - 8);
  if (hiddenAbove > 0) scrollBy(0, -hiddenAbove);
  else if (hiddenBelow > 0) scrollBy(0, Math.min(hiddenBelow, -hiddenAbove));
}

/** A browser counts what lies under a sticky bar as visible, and so would leave the focus there. */
export function keepFocusInView(): void {
  let byTab = false;
  addEventListener("keydown", ({ key }) => (byTab = key === "Tab"), true);
  addEventListener("keyup", () => (byTab = false));
  addEventListener("focusin", ({ target }) => {
    if (!byTab || !(target instanceof Element) || !target.matches(".md-content :not(.part-bar *, .diagram-panel *)"))
      return;
    const sticky = (within: string, bar: string) =>
      target.closest(within)?.querySelector<HTMLElement>(bar)?.offsetHeight ?? 0;
    const cover = {
      above: sticky(".tl-body", ".tl-head"),
      below: sticky("lesson-map, lesson-sequence", ".diagram-panel"),
    };
    requestAnimationFrame(() => bringIntoView(target, cover));
  });
}
