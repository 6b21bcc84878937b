/** `<lesson-stage>`: a stage whose opening is in the page. Its other states are fetched as it comes into view. */
import { render } from "preact";
import { dataOf, find } from "../lesson/dom.ts";
import { Director } from "./director.ts";
import { Player } from "./player.ts";
import { Stage } from "./Stage.tsx";
import type { Opening, Scene, StageSource, Telling } from "./scene.ts";

export class LessonStage extends HTMLElement {
  #data = dataOf<{ source: StageSource; opening: Opening; graph: string; telling: Telling }>(this);
  #host = document.createElement("div");
  readonly player = new Player(new Director(this.#data.source, this.#data.opening, this.#data.graph));

  connectedCallback(): void {
    find(this, ".stage-stand-in").replaceWith(this.#host);
    this.draw(Boolean(this.#data.source.staging.asked));
    const onSight = (entries: IntersectionObserverEntry[]) =>
      entries.some((entry) => entry.isIntersecting) && this.player.director.load();
    new IntersectionObserver(onSight, { rootMargin: "400px" }).observe(this);
  }

  /** A prediction has been made, so the stage plays on until the asked step has its result. */
  answer(): void {
    const { opening, source } = this.#data;
    const hasResult = ({ columns }: Scene) =>
      opening.sessions.some(({ lines }, index) =>
        lines.some(({ number, place }) => number === source.staging.asked && columns[index]?.marks[place]),
      );
    this.draw(false);
    if (!hasResult(this.player.scene)) this.player.show(hasResult);
  }

  draw(veiled: boolean): void {
    render(<Stage player={this.player} telling={this.#data.telling} veiled={veiled} />, this.#host);
  }
}
