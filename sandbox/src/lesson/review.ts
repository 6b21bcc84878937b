/** `<lesson-review>`: asks again each prediction that the reader missed. It takes them from their lessons' own pages. */
import { exercisesOf, lessons } from "./course.ts";
import { element, findAll } from "./dom.ts";
import { loadProgress } from "./progress.ts";

export class LessonReview extends HTMLElement {
  async connectedCallback(): Promise<void> {
    const { exercises } = loadProgress();
    const all = lessons().flatMap((lesson) => exercisesOf(lesson).map((key) => ({ lesson, key, ...exercises[key] })));
    const missed = all.filter((each) => each.missed);
    const begun = all.filter((each) => each.answer && !each.solved && !each.missed);
    const count = missed.length === 1 ? "One question" : `${missed.length} questions`;
    const nothing = "Nothing to review. A prediction that you get wrong in a lesson will come back here.";
    this.replaceChildren(
      element("p", { className: "review-count" }, missed.length > 0 ? `${count} to try again.` : nothing),
    );
    for (const { lesson, key } of missed) {
      this.append(
        element("p", { className: "eyebrow" }, "From ", linkTo(lesson, key)),
        await exerciseFrom(lesson, key),
      );
    }
    if (begun.length > 0) {
      const links = begun.map(({ lesson, key }) => element("li", {}, linkTo(lesson, key)));
      this.append(element("h2", {}, "Begun, and not solved yet"), element("ul", {}, ...links));
    }
  }
}

const anchorOf = (key: string) => `exercise-${key.split("/").at(-1)}`;

function linkTo(lesson: HTMLAnchorElement, key: string): HTMLAnchorElement {
  return element("a", { href: `${lesson.href}#${anchorOf(key)}` }, lesson.firstElementChild?.textContent ?? "");
}

async function exerciseFrom(lesson: HTMLAnchorElement, key: string): Promise<Node> {
  const html = await fetch(lesson.href).then(
    (response) => response.text(),
    () => "",
  );
  const page = new DOMParser().parseFromString(html, "text/html");
  const exercise = page.getElementById(anchorOf(key))?.closest("lesson-exercise");
  if (!exercise)
    return element("p", { role: "alert" }, "That lesson could not be loaded. Check your connection, and reload.");
  const parts = [exercise, ...findAll<HTMLTemplateElement>(exercise, "template").map(({ content }) => content)];
  for (const link of parts.flatMap((part) => findAll(part, "a[href]"))) {
    link.setAttribute("href", new URL(link.getAttribute("href") as string, lesson.href).href);
  }
  exercise.setAttribute("review", "");
  return exercise;
}
