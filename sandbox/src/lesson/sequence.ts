/** `<lesson-sequence>`: steps through a sequence diagram, along the branch that the reader picks. */
import { button, element, find, findAll } from "./dom.ts";
import { bringIntoView } from "./view.ts";

export class LessonSequence extends HTMLElement {
  #shared = find(this, ".sequence-part");
  #branches = findAll(this, ".branch");
  #captions = findAll(find(this.parentElement, ".diagram-words"), "ul");
  #choices = this.#branches.map((branch, index) =>
    button(find(branch, ".sequence-when").textContent ?? "", () => this.#pick(index)),
  );
  #branch = 0;
  /** How many exchanges have happened. At 0 the whole diagram shows. */
  #position = 0;
  #back = button("Back", () => this.#go(this.#position - 1));
  #next = button("Next", () => this.#go(this.#position + 1), "primary");
  #count = element("span", { className: "sequence-count" });
  #caption = element("div", { className: "sequence-caption", role: "status" });

  connectedCallback(): void {
    if (this.#choices.length > 0) {
      const properties = { className: "sequence-choices", role: "group", ariaLabel: "Branch" };
      this.#shared.after(element("div", properties, ...this.#choices));
    }
    const buttons = element("div", { className: "sequence-buttons" }, this.#back, this.#next, this.#count);
    this.append(element("div", { className: "diagram-panel sequence-panel" }, this.#caption, buttons));
    this.addEventListener("keydown", (event) => {
      const move = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      if (!move || event.altKey) return;
      event.preventDefault();
      this.#go(this.#position + move);
    });
    this.addEventListener("click", ({ target }) => {
      const exchange = (target as Element).closest(".exchange");
      if (exchange) this.#go(this.#exchanges().findIndex((sizes) => sizes.includes(exchange)) + 1);
    });
    this.dataset.ready = "";
    this.#pick(0);
  }

  /** Each exchange of the chosen path, as it is drawn at each size. */
  #exchanges(): Element[][] {
    return [this.#shared, ...this.#branches.slice(this.#branch, this.#branch + 1)].flatMap((part) => {
      const sizes = findAll(part, "svg").map((drawing) => findAll(drawing, ".exchange"));
      return (sizes[0] ?? []).map((_, index) => sizes.flatMap((size) => size[index] ?? []));
    });
  }

  #pick(chosen: number): void {
    this.#branch = chosen;
    this.#branches.forEach((branch, index) => {
      branch.hidden = index !== chosen;
      this.#choices[index]?.setAttribute("aria-pressed", String(index === chosen));
    });
    this.#go(Math.min(this.#position, findAll(this.#shared, ".wide .exchange").length + 1));
  }

  #go(wanted: number): void {
    const exchanges = this.#exchanges();
    const position = Math.max(0, Math.min(wanted, exchanges.length));
    this.#position = position;
    exchanges.forEach((sizes, index) => {
      for (const exchange of sizes) {
        exchange.classList.toggle("is-current", index === position - 1);
        exchange.classList.toggle("is-future", position > 0 && index >= position);
      }
    });
    const captions = [0, this.#branch + 1].flatMap((list) => [...(this.#captions[list]?.children ?? [])]);
    const caption = captions[position - 1]?.cloneNode(true).childNodes;
    this.#caption.replaceChildren(...(caption ?? ["Press Next to step through, one message at a time."]));
    this.#count.textContent = `${position} of ${exchanges.length}`;
    this.#back.ariaDisabled = String(position === 0);
    this.#next.ariaDisabled = String(position === exchanges.length);
    const current = exchanges[position - 1]?.find((exchange) => exchange.checkVisibility());
    const cover = {
      above: find(this, ".sequence-heads").offsetHeight,
      below: find(this, ".sequence-panel").offsetHeight,
    };
    if (current) bringIntoView(current, cover);
  }
}
