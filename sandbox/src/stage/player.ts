/** The moves made so far, and the ways to change them. Each change waits for the one before, however fast they come. */
import type { Director } from "./director.ts";
import type { Column, Role, Scene } from "./scene.ts";

/** "Show me" gives the reader time for each sentence. */
const PACE = { least: 900, perLetter: 28, most: 4200 };

export class Player extends EventTarget {
  moves: string[];
  /** One more than there are moves. */
  scenes: Scene[];
  problem = "";
  busy = false;
  /** Whether "Show me" made any of the moves. */
  assisted = false;
  #queue = Promise.resolve();
  #show: AbortController | undefined;

  constructor(readonly director: Director) {
    super();
    this.scenes = director.opening.scenes;
    this.moves = director.opening.written.slice(0, this.start);
  }

  /** How many moves are made before the reader arrives. */
  get start(): number {
    return this.director.opening.scenes.length - 1;
  }

  get scene(): Scene {
    return this.scenes.at(-1) as Scene;
  }

  get showing(): boolean {
    return this.#show !== undefined;
  }

  step(name: string): Promise<void> {
    return this.#change(() => this.#move(name));
  }

  /** The next of the written moves. */
  forward(): Promise<void> {
    return this.#change(() => this.#move(this.director.opening.written[this.moves.length]));
  }

  undo(): Promise<void> {
    return this.#change(() => this.#cut(Math.max(this.moves.length - 1, 0)));
  }

  restart(): Promise<void> {
    return this.#change(() => this.#rewind());
  }

  pause(): Promise<void> {
    return this.#change(() => {});
  }

  /** Plays the script as written, from here if the moves so far agree with it, and stops once `enough` turns true. */
  async show(enough: (scene: Scene) => boolean): Promise<void> {
    const { written } = this.director.opening;
    await this.#change(() => {
      if (this.moves.length >= written.length || this.moves.some((name, at) => name !== written[at])) this.#rewind();
    });
    const show = new AbortController();
    const goesToTheEnd = enough(this.scene);
    this.#show = show;
    while (!show.signal.aborted) {
      this.assisted = true;
      await this.#enqueue(() => this.#move(written[this.moves.length]));
      if (this.problem || this.moves.length >= written.length || (enough(this.scene) && !goesToTheEnd)) break;
      const delay = Math.min(PACE.least + PACE.perLetter * this.scene.news.text.length, PACE.most);
      await new Promise((resolve) => setTimeout(resolve, delay));
    }
    if (!show.signal.aborted) await this.pause();
  }

  /** The session of each statement reached so far, sent or passed over. A break-it's answer is kept in this form. */
  order(): string[] {
    const { sessions } = this.director.opening;
    return this.scenes.flatMap((scene, count) => {
      const mover = this.moves[count - 1];
      const moverFirst = sessions.toSorted((one, other) => Number(other.name === mover) - Number(one.name === mover));
      return moverFirst.flatMap((role) => {
        const before = this.scenes[count - 1];
        const reached = this.#reached(scene, role) - (before ? this.#reached(before, role) : 0);
        return Array<string>(reached).fill(role.name);
      });
    });
  }

  /** Plays such an order. As in a script, a step for a waiting session lets its timeout fire, or is held for later. */
  replay(order: string[]): Promise<void> {
    const { sessions } = this.director.opening;
    const steps = order.flatMap((name, at) => {
      const role = sessions.find((each) => each.name === name);
      return role ? { role, nth: order.slice(0, at).filter((each) => each === name).length } : [];
    });
    const isDue = ({ role, nth }: (typeof steps)[number]) =>
      this.#column(this.scene, role).moves && nth >= this.#reached(this.scene, role);
    return this.#change(async () => {
      this.#rewind();
      for (let next = steps.find(isDue); next; next = steps.find(isDue)) await this.#move(next.role.name);
    });
  }

  #column(scene: Scene, role: Role): Column {
    return scene.columns[this.director.opening.sessions.indexOf(role)] as Column;
  }

  #reached(scene: Scene, role: Role): number {
    const { at, state } = this.#column(scene, role);
    return role.lines.filter(({ number, place }) => number && place < at + Number(state !== "ready")).length;
  }

  async #move(name: string | undefined): Promise<void> {
    const role = this.director.opening.sessions.find((each) => each.name === name);
    if (!role || !this.#column(this.scene, role).moves) return;
    const moves = [...this.moves, role.name];
    this.scenes = [...this.scenes, await this.director.scene(moves)];
    this.moves = moves;
  }

  #cut(count: number): void {
    this.moves = this.moves.slice(0, count);
    this.scenes = this.scenes.slice(0, count + 1);
    this.assisted &&= count > this.start;
  }

  #rewind(): void {
    this.moves = this.director.opening.written;
    this.scenes = this.director.opening.scenes;
    this.#cut(this.start);
  }

  #change(action: () => void | Promise<void>): Promise<void> {
    this.#show?.abort();
    this.#show = undefined;
    return this.#enqueue(action);
  }

  #enqueue(action: () => void | Promise<void>): Promise<void> {
    this.#queue = this.#queue.then(async () => {
      const slow = setTimeout(() => this.#announce(true), 300);
      this.problem = "";
      try {
        await action();
      } catch (error) {
        this.problem = (error as Error).message;
      }
      clearTimeout(slow);
      this.#announce(false);
    });
    return this.#queue;
  }

  #announce(busy: boolean): void {
    this.busy = busy;
    this.dispatchEvent(new Event("change"));
  }
}
