/** The three ways to answer an exercise: choose a result, play an order, or edit the SQL. Each answer is a string. */
import type { Editor } from "../editor/editor.ts";
import type { Player } from "../stage/player.ts";
import { button, find, findAll } from "./dom.ts";
import { bringIntoView } from "./view.ts";

export interface Answer {
  /** The answer that the exercise starts with. */
  readonly start: string;
  get(): string;
  /** Ignores an answer that does not fit, as one kept from an older form of the exercise may not. */
  set(answer: string): void;
}

export function choice(work: HTMLElement, onChange: () => void): Answer {
  const inputs = findAll<HTMLInputElement>(work, "input[type=radio]");
  work.addEventListener("change", onChange);
  return {
    start: "",
    get: () => inputs.find((input) => input.checked)?.value ?? "",
    set(answer) {
      for (const input of inputs) input.checked = input.value === answer;
    },
  };
}

/** A break-it's answer is the order of the moves on its stage. What "Show me" played is not the reader's answer. */
export function playing(player: Player, onChange: () => void): Answer {
  let answer = "";
  let restoring = 0;
  player.addEventListener("change", () => {
    if (restoring > 0 || player.assisted) return;
    answer = player.order().join(" ");
    onChange();
  });
  return {
    start: "",
    get: () => answer,
    async set(order) {
      answer = order;
      restoring++;
      await player.replay(order.split(" "));
      restoring--;
    },
  };
}

export interface EditingOptions {
  start: string;
  language: "postgres" | "mysql";
  onChange: () => void;
  onRun: () => void;
}

/** The editor is fetched only when the reader asks to edit. */
export function editing(work: HTMLElement, { start, language, onChange, onRun }: EditingOptions): Answer {
  const box = find(work, ".exercise-yours");
  const listing = find(box, ".tl-sql");
  let editor: Editor | undefined;
  let text = start;
  let isSetting = false;

  async function open(): Promise<void> {
    const module = await import("../editor/editor.ts").catch(() => undefined);
    if (!module) opener.textContent = "The editor could not be loaded. Reload the page to try again.";
    if (!module || editor) return;
    listing.remove();
    opener.remove();
    editor = module.createEditor(box, {
      text,
      language,
      label: "Your steps",
      onChange: () => isSetting || onChange(),
      onRun,
    });
    editor.focus();
    bringIntoView(box);
  }

  const opener = button("Edit", open);
  find(box, ".exercise-label").append(opener);
  listing.addEventListener("click", open);
  return {
    start,
    get: () => editor?.text() ?? text,
    set(answer) {
      if (answer !== text) listing.textContent = answer.trim();
      text = answer;
      isSetting = true;
      editor?.setText(answer);
      isSetting = false;
    },
  };
}
