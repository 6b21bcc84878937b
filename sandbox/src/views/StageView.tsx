/** The editor's script on the stage, where each move is answered by the engine. */
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Player } from "../stage/player.ts";
import { Stage } from "../stage/Stage.tsx";
import { PICTURES, type PictureKind, type Staging } from "../stage/scene.ts";

export function StageView({ player, onChange }: { player: Player; onChange(staging: Staging): void }) {
  const { staging } = player.director.source;
  /** Another picture of the same script starts where the last had got to. */
  const carried = useRef<string[]>([]);
  useLayoutEffect(() => {
    if (carried.current.length > 0) player.replay(carried.current.splice(0));
  }, [player]);

  function choose(picture: string): void {
    carried.current = player.order();
    onChange({ ...staging, picture: picture as PictureKind });
  }

  return (
    <div class="st-host">
      <label class="st-choice">
        Picture
        <select value={staging.picture} onChange={(event) => choose(event.currentTarget.value)}>
          {Object.entries(PICTURES).map(([kind, name]) => (
            <option value={kind}>{name}</option>
          ))}
        </select>
      </label>
      <Stage key={player} player={player} />
    </div>
  );
}
