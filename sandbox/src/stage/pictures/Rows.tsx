/** A table's rows: what is committed, what a session has written beside it, and who holds and wants each lock. */
import { useContext } from "preact/hooks";
import { Badge, Cast, Locks, useColour } from "../cast.tsx";
import type { News, Row, Table } from "../scene.ts";

export function Rows({ table, rows: every, skipped }: { table: Table; rows: Row[]; skipped: News["skipped"] }) {
  const { veiled } = useContext(Cast);
  // A row that only an older snapshot still sees would give a prediction away.
  const rows = every.filter(({ cells, draft }) => cells || draft || !veiled);
  if (rows.length === 0) return <p class="st-aside">no rows</p>;
  const skippers = ({ keys }: Row) => skipped.filter(([, name, key]) => name === table.name && keys.includes(key));
  return (
    <div class="st-scroll" tabIndex={table.columns.length > 2 ? 0 : undefined}>
      <table class="st-rows" aria-label={table.name}>
        <thead>
          <tr>
            {table.columns.map((name) => (
              <th scope="col">{name}</th>
            ))}
            <th scope="col" class="st-gutter">
              <span class="le-sr">locks</span>
            </th>
          </tr>
        </thead>
        {rows.map((row) => (
          <OneRow
            key={row.keys[0] + (row.cells ? "" : (row.draft?.session ?? ""))}
            row={row}
            columns={table.columns}
            skippers={skippers(row).map(([session]) => session)}
          />
        ))}
      </table>
    </div>
  );
}

function OneRow({ row, columns, skippers }: { row: Row; columns: string[]; skippers: string[] }) {
  const { cells, draft, older, locks } = row;
  const colour = useColour();
  const { veiled } = useContext(Cast);
  const owner = locks.find(({ kind }) => kind === "holds" || kind === "shares")?.session ?? draft?.session;
  const change = !cells ? (draft ? "inserted" : "gone") : draft && !draft.cells ? "deleted" : "";
  const shown = cells ?? draft?.cells ?? older[0]?.cells ?? [];
  return (
    <tbody class={`${owner ? `is-held ${colour(owner)}` : ""} is-${change}`}>
      <tr>
        {shown.map((value, at) => {
          const written = draft?.cells?.[at];
          return (
            <td>
              <span key={value} class="st-value">
                {value}
              </span>
              {draft && written !== undefined && written !== value && (
                <span key={`draft ${written}`} class={`st-draft ${colour(draft.session)}`} title="Not committed yet">
                  <span class="le-sr">, changed by {draft.session} but not committed, to </span>
                  {written}
                </span>
              )}
            </td>
          );
        })}
        <td class="st-gutter">
          <Locks {...{ locks, skippers }} />
          {change && (
            <small class="st-change">{draft ? `${change} by ${draft.session}, uncommitted` : "deleted"}</small>
          )}
        </td>
      </tr>
      {!veiled &&
        older.map(({ session, cells: seen }) => (
          <tr key={session} class={`st-older ${colour(session)}`}>
            <td colSpan={columns.length + 1}>
              <Badge session={session} kind="reads" icon="eye" says="has an older snapshot" />{" "}
              {seen ? `still sees ${differences(columns, seen, cells)}` : "does not see this row"}
            </td>
          </tr>
        ))}
    </tbody>
  );
}

function differences(columns: string[], seen: string[], committed: string[] | null): string {
  if (!committed) return "this row";
  const differing = columns.flatMap((name, at) => (seen[at] === committed[at] ? [] : `${name} = ${seen[at]}`));
  return differing.join(", ") || "an older version";
}
