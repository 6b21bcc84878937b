/** Finds the scene that some moves lead to: among those that the build worked out, or else by asking the engine. */
import { engine } from "../engine/client.ts";
import { siteUrl } from "../engine/runtime.ts";
import type { Opening, Scene, StageSource } from "./scene.ts";

/** For each state and session: the state that its move leads to, and then the pieces of the scene. */
interface Graph {
  pieces: unknown[];
  moves: Record<string, number[]>[];
}

export class Director {
  #known = new Map<string, Scene>();
  #graph: Promise<Graph | undefined> | undefined;

  constructor(
    readonly source: StageSource,
    readonly opening: Opening,
    readonly graphAddress?: string,
  ) {
    for (const [count, scene] of opening.scenes.entries())
      this.#known.set(opening.written.slice(0, count).join(), scene);
  }

  /** If the file cannot be had, the engine answers instead, and the next move tries the file again. */
  load(): Promise<Graph | undefined> {
    if (!this.graphAddress) return Promise.resolve(undefined);
    this.#graph ??= fetch(siteUrl + this.graphAddress)
      .then((response) => response.json())
      .catch(() => {
        this.#graph = undefined;
      });
    return this.#graph;
  }

  async scene(moves: string[]): Promise<Scene> {
    const scene =
      this.#known.get(moves.join()) ??
      lookUp(await this.load(), moves) ??
      (await engine.call<Scene>("scene", { ...this.source, moves }));
    this.#known.set(moves.join(), scene);
    return scene;
  }
}

function lookUp(graph: Graph | undefined, moves: string[]): Scene | undefined {
  let link: number[] | undefined = [0];
  for (const name of moves) {
    const onward: Record<string, number[]> = graph?.moves[link?.[0] ?? -1] ?? {};
    link = Object.hasOwn(onward, name) ? onward[name] : undefined;
  }
  if (!graph || !link) return undefined;
  const [news, picture, verdict, ...columns] = link.slice(1).map((piece) => graph.pieces[piece]);
  return { news, picture, verdict, columns } as Scene;
}
