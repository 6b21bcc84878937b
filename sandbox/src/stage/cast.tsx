/** What every part of the stage shares: the sessions' colours, their badges, and the icons. */
import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Lock, Mark } from "./scene.ts";

/** While `veiled`, a prediction is unanswered, and nothing that would give it away is drawn. */
export const Cast = createContext({ names: [] as string[], veiled: false });

const COLOURS = 6;

/** Gives the class that sets a session's colour. */
export function useColour(): (name: string) => string {
  const { names } = useContext(Cast);
  return (name) => `s${names.includes(name) ? names.indexOf(name) % COLOURS : COLOURS - 1}`;
}

const ICONS = {
  lock: "M3.5 7.5h9v6h-9zM5.5 7.5V5a2.5 2.5 0 0 1 5 0v2.5",
  wait: "M4 2h8M4 14h8M5 2c0 4 6 8 6 12M11 2c0 4-6 8-6 12",
  eye: "M1.5 8Q8 0 14.5 8Q8 16 1.5 8zM8 7.2a.8.8 0 1 0 0 1.6a.8.8 0 1 0 0-1.6",
  skip: "M2 12c1-9 10-9 11.5-1M10.5 9.5l3 2.5l1.5-3.5",
  play: "M5 3l8 5l-8 5z",
  pause: "M5.5 3.5v9M10.5 3.5v9",
  undo: "M6 3L2.5 6.5L6 10M2.5 6.5H10a3.25 3.25 0 0 1 0 6.5H7",
  restart: "M3 2.5v3.5h3.5M3.2 6A5.2 5.2 0 1 1 3 9.5",
  tick: "M3 8.5l3.5 3.5L13 4.5",
  cross: "M4 4l8 8M12 4l-8 8",
  dots: "M3.5 8h.01M8 8h.01M12.5 8h.01",
};

export function Icon({ name }: { name: keyof typeof ICONS }) {
  return (
    <svg class={`st-icon is-${name}`} viewBox="0 0 16 16" aria-hidden="true">
      <path d={ICONS[name]} />
    </svg>
  );
}

interface BadgeProps {
  session: string;
  kind: string;
  icon?: keyof typeof ICONS;
  /** What a screen reader hears after the session's name, and a pointer is shown. */
  says: string;
}

export function Badge({ session, kind, icon, says }: BadgeProps) {
  return (
    <span class={`st-badge is-${kind} ${useColour()(session)}`} title={`${session} ${says}`}>
      {icon && <Icon name={icon} />}
      {session}
      <span class="le-sr"> {says}. </span>
    </span>
  );
}

const LOCKS = {
  holds: ["lock", "holds the lock"],
  shares: ["lock", "holds a shared lock"],
  reads: ["eye", "has read this, and left a mark that blocks nobody"],
  waits: ["wait", "waits for the lock"],
} as const;

/** The holders, and then the queue behind them. */
export function Locks({ locks, skippers = [] }: { locks: Lock[]; skippers?: string[] }) {
  const colour = useColour();
  return (
    <span class="st-locks">
      {locks.map(({ session, kind, mode, named }) => (
        <span key={session + kind} class={`st-lock ${colour(session)}`}>
          <Badge {...{ session, kind }} icon={LOCKS[kind][0]} says={LOCKS[kind][1]} />
          {named && <small>{mode}</small>}
        </span>
      ))}
      {skippers.map((session) => (
        <span key={session} class={`st-lock ${colour(session)}`}>
          <Badge session={session} kind="skips" icon="skip" says="skipped this row" />
          <small aria-hidden="true">skipped</small>
        </span>
      ))}
    </span>
  );
}

/** For what the engine or the build has escaped. */
export function Html({ html, kind }: { html: string; kind?: string }) {
  return <span class={kind} dangerouslySetInnerHTML={{ __html: html }} />;
}

/** Text in which backticks mark code. */
export function Prose({ text }: { text: string }) {
  return <>{text.split("`").map((piece, at) => (at % 2 ? <code>{piece}</code> : piece))}</>;
}

/** A single row of more characters than this is turned on its side, to fit a session's column. */
const WIDEST_ROW = 18;

export function Outcome({ mark: { tone, text, code, table, notices = [] } }: { mark: Mark }) {
  if (!table && !text && notices.length === 0) return null;
  return (
    <div class={`st-mark is-${tone}`}>
      {table && <Result table={table} />}
      {code && <b>{code} </b>}
      {text}
      {notices.map((notice) => (
        <span class="st-notice">{notice}</span>
      ))}
    </div>
  );
}

function Result({ table: [head = [], ...rows] }: { table: string[][] }) {
  const [first = []] = rows;
  const width = head.reduce((sum, name, at) => sum + Math.max(name.length, first[at]?.length ?? 0), 0);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: it scrolls
    <div class="st-scroll" tabIndex={0}>
      <table class="st-result">
        {rows.length === 1 && width > WIDEST_ROW ? (
          head.map((name, at) => (
            <tr>
              <th scope="row">{name}</th>
              <td>{first[at]}</td>
            </tr>
          ))
        ) : (
          <>
            <tr>
              {head.map((name) => (
                <th scope="col">{name}</th>
              ))}
            </tr>
            {rows.map((row) => (
              <tr>
                {row.map((value) => (
                  <td>{value}</td>
                ))}
              </tr>
            ))}
          </>
        )}
      </table>
    </div>
  );
}
