/** An InnoDB index as a line of records and gaps, with a lane under it for what each session locks or waits for. */
import { useContext } from "preact/hooks";
import { Cast, Icon, useColour } from "../cast.tsx";
import type { Index } from "../scene.ts";

type Span = Index["spans"][number];

export function IndexLine({ index }: { index: Index }) {
  const { name, column, records, spans } = index;
  const { names } = useContext(Cast);
  const colour = useColour();
  // The first column of the grid holds the sessions' names.
  const columnOf = (place: number) => place + 2;
  const label = `Index on ${column || name}, holding ${records.map(([value]) => value).join(", ") || "nothing"}.`;
  return (
    <div class="st-index" role="img" aria-label={[label, ...spans.map((span) => inWords(span, index))].join(" ")}>
      <p class="st-aside">
        {name === "PRIMARY" ? "primary key" : "index"} on {column || name}
      </p>
      <div style={{ gridTemplateColumns: `auto 1fr ${"auto 1fr ".repeat(records.length)}` }}>
        <i class="st-axis" />
        {records.map(([value, deleted], at) => (
          <b key={`${value} ${at}`} class={deleted ? "is-deleted" : ""} style={{ gridColumn: columnOf(2 * at + 1) }}>
            {value}
          </b>
        ))}
        {names.map((session, lane) => (
          <span key={session} class={`st-lane ${colour(session)}`} style={{ gridRow: lane + 2 }}>
            {session}
          </span>
        ))}
        {spans.flatMap((span) =>
          [...new Set([span.first, span.last])].map((place) => (
            <span
              key={`${span.session} ${place} ${span.granted}`}
              class={`st-span ${colour(span.session)} ${span.granted ? (place % 2 ? "is-record" : "is-gap") : "is-waiting"}`}
              style={{ gridRow: names.indexOf(span.session) + 2, gridColumn: columnOf(place) }}
              title={inWords(span, index)}
            >
              {place === span.last && (!span.granted || place % 2 === 1) && (
                <Icon name={span.granted ? "lock" : "wait"} />
              )}
            </span>
          )),
        )}
      </div>
      <p class="st-aside">Stripes are a locked gap.</p>
    </div>
  );
}

function inWords({ session, first, last, granted, inserts }: Span, { records }: Index): string {
  const record = records[Math.floor(last / 2)]?.[0];
  const gap = record === undefined ? "the gap at the end" : `the gap before ${record}`;
  const what = first < last ? `${record} and the gap before it` : last % 2 ? record : gap;
  return `${session} ${granted ? "has locked" : inserts ? "waits to insert into" : "waits for"} ${what}.`;
}
