/** `<lesson-blocks>`: pick two statements, and read from the computed table whether the second waits, and why. */
import { shareLink } from "../keep/share.ts";
import { dataOf, element, find, findAll } from "./dom.ts";

interface Action {
  label: string;
  sql: string;
  html: string;
  first: boolean;
}

export class LessonBlocks extends HTMLElement {
  #data = dataOf<{ setup: string; actions: Action[] }>(this);
  #held = picker(
    "A runs this, and keeps its transaction open",
    "s0",
    this.#data.actions.filter(({ first }) => first),
  );
  #asked = picker("Then B runs this", "s1", this.#data.actions);
  #cells = findAll(this, "tbody tr").map((row) => findAll(row, "td"));
  #verdict = element("div", { className: "blocks-verdict", role: "status" });
  #link = element("a", {}, "Open this pair in the sandbox");

  connectedCallback(): void {
    const pickers = element("div", { className: "blocks-pickers" }, this.#held.box, this.#asked.box);
    pickers.addEventListener("change", () => this.#show());
    this.prepend(element("div", { className: "blocks-panel" }, pickers, this.#verdict, this.#link));
    this.#cells.forEach((cells, row) => {
      cells.forEach((cell, column) => {
        cell.addEventListener("click", () => {
          this.#choose(row, column);
          find(this, ".blocks-panel").scrollIntoView({ block: "nearest" });
        });
      });
    });
    const row = Math.max(
      0,
      this.#cells.findIndex((cells) => cells.some(waits)),
    );
    this.#choose(row, Math.max(0, this.#cells[row]?.findIndex(waits) ?? 0));
  }

  #choose(row: number, column: number): void {
    this.#held.select.selectedIndex = row;
    this.#asked.select.selectedIndex = column;
    this.#show();
  }

  async #show(): Promise<void> {
    const chosen = this.#cells[this.#held.select.selectedIndex]?.[this.#asked.select.selectedIndex];
    if (!chosen) return;
    for (const cell of this.#cells.flat()) cell.classList.toggle("is-current", cell === chosen);
    this.#verdict.classList.toggle("waits", waits(chosen));
    this.#verdict.replaceChildren(
      element("b", {}, waits(chosen) ? "B waits. " : "B does not wait. "),
      chosen.dataset.why ?? "Nothing that it needs conflicts with what A holds.",
    );
    const steps = `A: BEGIN;\nA: ${this.#held.show().sql};\nB: ${this.#asked.show().sql};\nA: ROLLBACK;\n`;
    this.#link.href = await shareLink({
      script: `${this.#data.setup}\n\n${steps}`,
      dialect: "postgres",
      language: "sql",
    });
  }
}

function waits(cell: HTMLElement): boolean {
  return cell.classList.contains("waits");
}

function picker(label: string, colour: string, actions: Action[]) {
  const select = element(
    "select",
    { className: "le-button", autocomplete: "off" },
    ...actions.map((action) => new Option(action.label)),
  );
  const code = element("div", { className: "tl-sql" });
  return {
    select,
    box: element("div", { className: colour }, element("label", {}, label, select), code),
    /** Shows the chosen statement's SQL. */
    show(): Action {
      const action = actions[select.selectedIndex] as Action;
      code.innerHTML = action.html;
      return action;
    },
  };
}
