/** Keeps a lesson from telling too soon, or of something that the reader has not seen. */
import type { Column, Ending, Scene, Table } from "./scene.ts";

/** Whether each step has the result that it has in the order as written, and waited if it waits there. */
export function cameOutAs(endings: Ending[], scenes: Scene[]): boolean {
  return endings.every(({ marks, waited }, index) => {
    const history = scenes.map(({ columns }) => columns[index] as Column);
    const hasWaited = (place: number) => history.some(({ state, at }) => state === "waiting" && at === place);
    return JSON.stringify(history.at(-1)?.marks) === JSON.stringify(marks) && waited.every(hasWaited);
  });
}

/** The scene without its locks, its arrows and its warnings. */
export function concealed(scene: Scene): Scene {
  const text = "Locks and warnings are hidden until you answer.";
  return {
    ...scene,
    news: { ...scene.news, text, tone: "", note: "", skipped: [] },
    picture: { ...scene.picture, tables: scene.picture.tables.map(unlocked), others: [], waits: [], dependencies: [] },
    columns: scene.columns.map((column) => {
      const marks = Object.entries(column.marks).map(([place, mark]) => [place, { ...mark, notices: [] }]);
      return { ...column, blockers: [], marks: Object.fromEntries(marks) };
    }),
  };
}

function unlocked(table: Table): Table {
  return {
    ...table,
    locks: [],
    rows: table.rows?.map((row) => ({ ...row, locks: [] })),
    chains: table.chains?.map((chain) => ({ ...chain, locks: [] })),
    indexes: table.indexes?.map((index) => ({ ...index, spans: [] })),
  };
}
