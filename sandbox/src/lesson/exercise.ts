/** `<lesson-exercise>`: takes the reader's answer, has it graded, and says what came of it. */
import { engine } from "../engine/client.ts";
import { siteUrl } from "../engine/runtime.ts";
import { shareLink } from "../keep/share.ts";
import type { LessonStage } from "../stage/element.tsx";
import { type Answer, choice, editing, playing } from "./answers.ts";
import { button, dataOf, element, find, findAll } from "./dom.ts";
import { attemptAt, record, watchProgress } from "./progress.ts";
import { bringIntoView } from "./view.ts";

type Exercise = { key: string; dialect: "postgres" | "mysql" } & (
  | { kind: "predict"; right: number }
  | { kind: "break" }
  | { kind: "fix"; file: string; start: string }
);

interface Grade {
  passed: boolean;
  message: string;
  script: string | null;
  /** From the engine's renderer, which escapes all that the reader typed. */
  html: string;
}

export class LessonExercise extends HTMLElement {
  #exercise = dataOf<Exercise>(this);
  #work = find(this, ".exercise-work");
  #verdict = element("div", { className: "exercise-verdict", role: "status" });
  #evidence = element("div", { className: "exercise-evidence" });
  #stop = button("Stop", () => this.#grading?.abort());
  #grading: AbortController | undefined;
  #answer!: Answer;
  /** The answer as it was last stored or loaded. */
  #kept: string | undefined;
  /** In the review a question starts blank, and only a first answer that is right takes it off the list. */
  #inReview = this.hasAttribute("review");
  #hasAnswered = false;

  get #stage(): LessonStage {
    return find(this, "lesson-stage");
  }

  connectedCallback(): void {
    const { key, kind } = this.#exercise;
    customElements.upgrade(this.#work);
    this.#answer = this.#answerOf(this.#exercise);
    const actions = element("div", { className: "le-actions" });
    if (kind !== "break") actions.append(button("Check my answer", () => this.#check(), "primary"));
    if (kind === "fix") {
      const again = button("Start again", () => {
        this.#load(this.#answer.start);
        this.#onChange();
      });
      actions.append(again, this.#stop);
      this.#work.addEventListener("focusin", () => engine.warm(), { once: true });
    }
    this.#stop.hidden = true;
    this.#work.append(actions, this.#verdict, this.#evidence);

    const solved = element("span", { className: "example-badge solved" }, "Solved");
    find(this, ".exercise-head").append(solved);
    watchProgress(() => {
      const attempt = attemptAt(key);
      solved.hidden = !attempt.solved || (this.#inReview && Boolean(attempt.missed));
      // Another tab has changed the answer, or progress was cleared or imported.
      if (this.#inReview || attempt.answer === this.#kept) return;
      this.#load(attempt.answer ?? this.#answer.start);
      this.#kept = attempt.answer;
    });
  }

  #answerOf(exercise: Exercise): Answer {
    const onChange = () => this.#onChange();
    if (exercise.kind === "predict") return choice(this.#work, onChange);
    if (exercise.kind === "break") return playing(this.#stage.player, onChange);
    const { start, dialect: language } = exercise;
    return editing(this.#work, { start, language, onChange, onRun: () => this.#check() });
  }

  #load(answer: string): void {
    this.#withdrawVerdict();
    this.#evidence.replaceChildren();
    this.#answer.set(answer);
    if (this.#exercise.kind !== "predict" || !this.#hasAnswered) return;
    this.#stage.draw(true);
    this.#stage.player.restart();
  }

  /** A verdict is about one answer, so it goes when the answer changes. */
  #onChange(): void {
    const { key, kind } = this.#exercise;
    this.#withdrawVerdict();
    if (!this.#inReview) {
      this.#kept = this.#answer.get();
      record(key, { answer: this.#kept });
    }
    if (kind === "break" && this.#stage.player.scene.verdict.reached) record(key, { solved: true });
  }

  #withdrawVerdict(): void {
    this.#grading?.abort();
    this.#grading = undefined;
    this.#stop.hidden = true;
    this.#say("", "");
  }

  #say(tone: "" | "passed" | "failed", lead: string, ...more: (Node | string)[]): void {
    this.#verdict.dataset.tone = tone;
    this.#verdict.replaceChildren(...(lead ? [element(tone ? "b" : "span", {}, lead), " ", ...more] : []));
    if (tone === "passed") record(this.#exercise.key, { solved: true });
  }

  #why(): Node {
    return find(this, ".exercise-why").cloneNode(true);
  }

  #check(): void {
    const exercise = this.#exercise;
    const answer = this.#answer.get();
    if (exercise.kind === "fix") this.#grade(exercise.file, answer);
    else if (answer === "") this.#say("", "Choose an answer first.");
    else if (exercise.kind === "predict") this.#judge(Number(answer), exercise.right);
  }

  /** Either way the stage plays on, so that the reader sees what did happen. */
  #judge(chosen: number, right: number): void {
    const labels = findAll(this, ".exercise-choices label");
    if (chosen === right) {
      if (this.#inReview && !this.#hasAnswered) record(this.#exercise.key, { missed: undefined });
      this.#say("passed", "Right.", this.#why());
    } else {
      const choice = (index: number) => find(labels[index] ?? null, "span").cloneNode(true);
      const tempting = find<HTMLTemplateElement>(labels[chosen] ?? null, "template").content.cloneNode(true);
      const yours = element("p", {}, "You chose: ", element("em", {}, choice(chosen)));
      record(this.#exercise.key, { missed: true });
      const again = element("p", { className: "exercise-aside" }, "Choose again and check, to mark this as solved.");
      const actual = element("strong", {}, choice(right));
      this.#say("failed", "Not quite.", "What happens: ", actual, this.#why(), yours, tempting, again);
    }
    this.#hasAnswered = true;
    this.#stage.answer();
    bringIntoView(this.#verdict);
  }

  async #grade(file: string, answer: string): Promise<void> {
    this.#grading?.abort();
    const grading = new AbortController();
    this.#grading = grading;
    this.#stop.hidden = false;
    this.#evidence.replaceChildren();
    const unwatch = engine.watch(({ phase }) => {
      if (!grading.signal.aborted) this.#say("", phase === "ready" ? "Trying every order…" : "Loading the engine…");
    });
    try {
      const values = { exercise: file, answer, root: siteUrl };
      const grade = await engine.call<Grade>("grade", values, { signal: grading.signal });
      const covered = element("p", { className: "exercise-aside" }, grade.message);
      if (grade.passed) this.#say("passed", "Right.", this.#why(), covered);
      else this.#say("failed", "Not yet.", grade.message);
      await this.#showSchedule(grade);
    } catch (error) {
      if (this.#grading === grading) this.#say("", grading.signal.aborted ? "Stopped." : (error as Error).message);
    } finally {
      unwatch();
      if (this.#grading === grading) this.#stop.hidden = true;
    }
  }

  async #showSchedule({ script, html }: Grade): Promise<void> {
    if (!script) return;
    this.#evidence.innerHTML = html;
    const href = await shareLink({ script, dialect: this.#exercise.dialect, language: "sql" });
    this.#evidence.append(element("a", { href }, "Open this order in the sandbox"));
  }
}
