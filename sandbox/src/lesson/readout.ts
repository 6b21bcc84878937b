/**
 * Reads a lesson's or an open tab's prose aloud, and marks the passage that it is at. It speaks only after a press of its button.
 *
 * Browsers cut long utterances short and resume paused ones unreliably, so it speaks a sentence at a time, and a pause
 * is a cancellation that remembers its place.
 */
import { button, element, findAll } from "./dom.ts";
import { coveredHeight } from "./view.ts";

const PASSAGES = "h2, h3, h4, p, li, dt, dd, summary";
const SILENT =
  "pre, figure, table, lesson-sandbox, lesson-exercise, lesson-progress, .route, .eyebrow, .tab-heading, .headerlink";
/** Pixels. A passage of which less shows is behind the reader. */
const HALF_A_LINE = 14;
const SPEEDS = [0.75, 1, 1.25, 1.5, 2];

interface Sentence {
  passage: HTMLElement;
  text: string;
}

export class Readout {
  readonly controls = element("div", { className: "readout", role: "group", ariaLabel: "Voice readout" });
  #source: () => HTMLElement;
  #sentences: Sentence[] = [];
  #speaking: SpeechSynthesisUtterance | undefined;
  #marked: HTMLElement | undefined;
  #play = button("Read aloud", () => (this.#speaking ? this.#pause() : this.#resume()), "readout-play");
  #stop = button("Stop", () => {
    this.stop();
    this.#play.focus();
  });
  #speed = element(
    "select",
    { ariaLabel: "Speed", className: "le-button", onchange: () => this.#speaking && this.#speak() },
    ...SPEEDS.map((speed) => new Option(`${speed}×`, String(speed), speed === 1, speed === 1)),
  );

  constructor(source: () => HTMLElement) {
    this.#source = source;
    if (!window.speechSynthesis) {
      this.controls.append("This browser cannot read aloud.");
      return;
    }
    this.controls.append(this.#play, this.#speed, this.#stop);
    this.#stop.hidden = true;
    addEventListener("pagehide", () => this.stop());
  }

  stop(): void {
    this.#silence();
    this.#sentences = [];
    this.#mark(undefined);
    this.#play.textContent = "Read aloud";
    this.#stop.hidden = true;
  }

  #pause(): void {
    this.#silence();
    this.#play.textContent = "Resume";
  }

  #resume(): void {
    if (this.#sentences.length === 0) this.#sentences = sentencesFromView(this.#source());
    this.#play.textContent = "Pause";
    this.#stop.hidden = false;
    this.#speak();
  }

  #silence(): void {
    const wasSpeaking = this.#speaking;
    this.#speaking = undefined;
    this.#play.classList.remove("playing");
    if (wasSpeaking) speechSynthesis.cancel();
  }

  #speak(): void {
    this.#silence();
    const [sentence] = this.#sentences;
    if (!sentence) {
      this.stop();
      return;
    }
    const utterance = new SpeechSynthesisUtterance(sentence.text);
    utterance.lang = "en";
    utterance.rate = Number(this.#speed.value);
    utterance.onend = () => {
      if (this.#speaking !== utterance) return;
      this.#speaking = undefined;
      this.#sentences.shift();
      this.#speak();
    };
    utterance.onerror = ({ error }) => {
      if (this.#speaking !== utterance) return;
      if (error === "interrupted" || error === "canceled") this.#pause();
      else {
        this.stop();
        this.controls.replaceChildren(
          element("span", { role: "alert" }, "This browser has no voice to read aloud with."),
        );
      }
    };
    this.#speaking = utterance;
    this.#play.classList.add("playing");
    this.#mark(sentence.passage);
    speechSynthesis.speak(utterance);
  }

  #mark(passage: HTMLElement | undefined): void {
    if (passage === this.#marked) return;
    this.#marked?.classList.remove("being-read");
    this.#marked = passage;
    passage?.classList.add("being-read");
    passage?.scrollIntoView({ block: "nearest" });
  }
}

/** From the first passage in view to the end, without code blocks or what is folded away. */
function sentencesFromView(panel: HTMLElement): Sentence[] {
  return findAll(panel, PASSAGES)
    .filter((passage) => !passage.closest(SILENT) && passage.checkVisibility())
    .filter((passage) => passage.getBoundingClientRect().bottom > coveredHeight() + HALF_A_LINE)
    .flatMap((passage) => {
      const own = passage.cloneNode(true) as HTMLElement;
      for (const inner of findAll(own, `${PASSAGES}, ${SILENT}`)) inner.remove();
      const prose = (own.textContent ?? "").replace(/[\s_]+/g, " ").trim();
      return prose ? prose.split(/(?<=[.?!]) (?=[A-Z])/).map((text) => ({ passage, text })) : [];
    });
}
