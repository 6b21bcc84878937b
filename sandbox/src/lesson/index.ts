/** What makes a lesson interactive. The build's HTML is whole without it, and each element only adds to its own. */

import { LessonStage } from "../stage/element.tsx";
import { LessonBlocks } from "./blocks.ts";
import { LessonContinue, LessonProgress, markProgress } from "./course.ts";
import { LessonExercise } from "./exercise.ts";
import { LessonLab } from "./lab.ts";
import { LessonMap } from "./map.ts";
import { LessonMermaid } from "./mermaid.ts";
import { keepForOffline } from "./offline.ts";
import { LessonPage, LessonPart } from "./part.ts";
import { followAddress } from "./place.ts";
import { LessonReview } from "./review.ts";
import { LessonSequence } from "./sequence.ts";
import { keepFocusInView } from "./view.ts";

customElements.define("lesson-stage", LessonStage);
customElements.define("lesson-part", LessonPart);
customElements.define("lesson-page", LessonPage);
customElements.define("lesson-sequence", LessonSequence);
customElements.define("lesson-map", LessonMap);
customElements.define("lesson-mermaid", LessonMermaid);
customElements.define("lesson-exercise", LessonExercise);
customElements.define("lesson-progress", LessonProgress);
customElements.define("lesson-blocks", LessonBlocks);
customElements.define("lesson-lab", LessonLab);
customElements.define("lesson-continue", LessonContinue);
customElements.define("lesson-review", LessonReview);
markProgress();
followAddress();
keepFocusInView();
keepForOffline();

// A wide table or listing scrolls, so the keyboard must be able to reach it.
addEventListener("load", () => {
  for (const box of document.querySelectorAll<HTMLElement>(".md-typeset__scrollwrap, .md-typeset pre > code")) {
    box.tabIndex = 0;
  }
});

// On a phone, a lesson's table of three or more columns is drawn a row at a time, and each cell needs its heading.
for (const table of document.querySelectorAll<HTMLTableElement>(".essay table:not([class]):has(th:nth-child(3))")) {
  for (const cell of table.querySelectorAll("td")) {
    cell.dataset.heading = table.rows[0]?.cells[cell.cellIndex]?.textContent ?? "";
  }
}
