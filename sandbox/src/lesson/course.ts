/** The reader's progress, wherever the course is listed. The sidebar, which every page has, is the list of its lessons. */
import { button, download, element, findAll } from "./dom.ts";
import {
  clearProgress,
  importProgress,
  isKept,
  loadProgress,
  type Progress,
  recordVisit,
  watchProgress,
} from "./progress.ts";

const LARGEST_FILE = 2_000_000;

export const lessons = () => findAll<HTMLAnchorElement>(document, ".side [data-lesson]");

export function exercisesOf(listing: HTMLElement): string[] {
  return listing.dataset.exercises?.split(" ").filter(Boolean) ?? [];
}

function solvedAmong(keys: string[], { exercises }: Progress): number {
  return keys.filter((key) => exercises[key]?.solved).length;
}

/** A lesson is done when its exercises are solved, or if it has none, when it has been seen. */
function isDone(stop: HTMLElement, progress: Progress): boolean {
  const keys = exercisesOf(stop);
  if (keys.length > 0) return solvedAmong(keys, progress) === keys.length;
  return progress.seen?.includes(stop.dataset.lesson ?? "") ?? false;
}

export function markProgress(): void {
  const here = lessons().find((lesson) => lesson.ariaCurrent);
  if (here) recordVisit(here.dataset.lesson as string);
  // The sidebar is longer than the window. Only it should scroll, and it can once the theme has given it a height.
  const pane = here?.closest(".md-sidebar__scrollwrap");
  if (here && pane) {
    const sizing = new ResizeObserver(() => {
      if (pane.scrollHeight <= pane.clientHeight) return;
      pane.scrollBy(0, here.getBoundingClientRect().top - innerHeight / 2);
      sizing.disconnect();
    });
    sizing.observe(pane);
  }

  const stops = findAll(document, ".stop").map((stop) => {
    const word = element("span", { className: "le-sr" });
    stop.append(word);
    return { stop, word };
  });
  watchProgress(() => {
    const progress = loadProgress();
    for (const { stop, word } of stops) {
      word.textContent = stop.toggleAttribute("data-done", isDone(stop, progress)) ? " (done)" : "";
      stop.toggleAttribute("data-seen", progress.seen?.includes(stop.dataset.lesson ?? "") ?? false);
    }
    for (const sum of findAll(document, ".ring, .tally")) {
      const keys = exercisesOf(sum);
      const solved = solvedAmong(keys, progress);
      sum.style.setProperty("--solved", String(solved / Math.max(keys.length, 1)));
      sum.dataset.solved = solved > 0 ? ` · ${solved} of ${keys.length} exercises solved` : "";
    }
  });
}

/** `<lesson-continue>`: a link to the lesson last seen if it is unfinished, and otherwise to the next that is. */
export class LessonContinue extends HTMLElement {
  connectedCallback(): void {
    const link = element("a", { className: "le-button primary" });
    this.replaceChildren(link);
    watchProgress(() => {
      const progress = loadProgress();
      const all = lessons();
      const last = all.findIndex((lesson) => lesson.dataset.lesson === progress.seen?.at(-1));
      const from = last >= 0 ? last : all.findLastIndex((lesson) => solvedAmong(exercisesOf(lesson), progress) > 0);
      const onward = [...all.slice(Math.max(from, 0)), ...all];
      const next = onward.find((lesson) => !isDone(lesson, progress));
      link.hidden = !next;
      link.href = next?.href ?? "";
      const part = next?.closest("details")?.querySelector("summary > :last-child");
      const title = next?.matches(":first-child > *") ? part : next?.firstElementChild;
      link.replaceChildren(
        ...(from < 0 ? ["Start the course"] : ["Continue", element("small", {}, title?.textContent ?? "")]),
      );
    });
  }
}

/** `<lesson-progress>`: how much is solved, and the ways to take that to another browser or be rid of it. */
export class LessonProgress extends HTMLElement {
  connectedCallback(): void {
    const meter = element("progress", { ariaHidden: "true" });
    const count = element("b");
    const status = element("p", { role: "status" });
    const chooser = element("input", { type: "file", accept: ".json,application/json", hidden: true });
    chooser.onchange = async () => {
      const [file] = chooser.files ?? [];
      try {
        const found = importProgress(file && file.size <= LARGEST_FILE ? await file.text() : "");
        status.textContent = `Imported your work on ${found} exercise${found === 1 ? "" : "s"}.`;
      } catch (error) {
        status.textContent = (error as Error).message;
      }
      chooser.value = "";
    };
    const exportAll = () => download("progress.json", JSON.stringify(loadProgress(), null, 2));
    const clear = () => confirm("Clear your progress and your answers in every part of the course?") && clearProgress();
    const actions = [
      button("Export progress", exportAll),
      button("Import progress", () => chooser.click()),
      button("Clear progress", clear),
    ];
    this.append(meter, count, element("div", { className: "le-actions" }, ...actions), chooser, status);
    watchProgress(() => {
      const keys = lessons().flatMap(exercisesOf);
      meter.max = keys.length;
      meter.value = solvedAmong(keys, loadProgress());
      count.textContent = `${meter.value} of ${keys.length} exercises solved${isKept() ? "" : ", but this browser is not keeping it"}`;
    });
  }
}
