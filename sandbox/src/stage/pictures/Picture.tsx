/** The database: each table in the scene's kind of picture, the locks that belong to no row, and the arrows. */
import { Locks } from "../cast.tsx";
import type { Scene } from "../scene.ts";
import { Arrows } from "./Arrows.tsx";
import { IndexLine } from "./IndexLine.tsx";
import { Rows } from "./Rows.tsx";
import { Chains, Horizon } from "./Versions.tsx";

/** With `awaitsCycle`, each wait is drawn as an arrow from the start, so that the reader sees the cycle close. */
export function Picture({ scene: { picture, news }, awaitsCycle }: { scene: Scene; awaitsCycle: boolean }) {
  const isClosed = news.cycle.length > 0;
  return (
    <>
      {picture.tables.map((table) => (
        <div key={table.name} class="st-table">
          <div class="st-caption">
            <b>{table.name}</b>
            <Locks locks={table.locks} />
          </div>
          {table.indexes?.map((index) => (
            <IndexLine key={index.name} index={index} />
          ))}
          {table.rows && <Rows table={table} rows={table.rows} skipped={news.skipped} />}
          {table.chains && <Chains chains={table.chains} />}
          {table.heap && <Horizon heap={table.heap} />}
          {table.more > 0 && <p class="st-aside">and {table.more.toLocaleString("en")} more, not drawn</p>}
        </div>
      ))}
      {picture.others.map(({ place, locks }) => (
        <div key={place} class="st-table st-caption">
          <b>{place}</b>
          <Locks locks={locks} />
        </div>
      ))}
      {(awaitsCycle || isClosed) && (
        <Arrows
          arrows={isClosed ? news.cycle : picture.waits}
          verb="waits for"
          marked={news.victim}
          mark="aborted"
          key="waits"
        />
      )}
      {picture.kind === "dependencies" && (
        <Arrows
          arrows={picture.dependencies}
          verb="missed the write of"
          marked={picture.pivot}
          mark="pivot"
          key="edges"
        />
      )}
    </>
  );
}
