/** Who waits for whom: sessions on a ring, an arrow for each wait, and the same in sentences. */
import type { State, Wait } from "../engine/answers.ts";
import { Session, sessionClass } from "./Session.tsx";

interface Point {
  x: number;
  y: number;
}

const NODE = 20;
const FITS = 8;
const BEND = 0.22;

function toward(from: Point, to: Point, distance: number): Point {
  const share = distance / Math.hypot(to.x - from.x, to.y - from.y);
  return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
}

/** Bent to its left, so that two opposite arrows do not cover each other. */
function Arrow({ from, to, inCycle }: { from: Point; to: Point; inCycle: boolean }) {
  const bend = { x: (from.x + to.x) / 2 + (to.y - from.y) * BEND, y: (from.y + to.y) / 2 - (to.x - from.x) * BEND };
  const [start, end] = [toward(from, bend, NODE + 3), toward(to, bend, NODE + 11)];
  const degrees = (Math.atan2(to.y - bend.y, to.x - bend.x) * 180) / Math.PI;
  return (
    <g class={inCycle ? "sb-arrow is-cycle" : "sb-arrow"}>
      <path d={`M${start.x} ${start.y}Q${bend.x} ${bend.y} ${end.x} ${end.y}`} />
      <polygon points="8,0 -2,5 -2,-5" transform={`translate(${end.x} ${end.y}) rotate(${degrees})`} />
    </g>
  );
}

/** What fits in a node. Names that begin alike are told apart by the rest. */
function shortName(name: string, names: string[]): string {
  const rivals = names.filter((other) => other !== name && other.startsWith(name.slice(0, FITS)));
  if (name.length <= FITS || rivals.length === 0) return name.slice(0, FITS);
  return `…${name.slice(1 - FITS)}`;
}

export function WaitGraph({ state, sessions }: { state: State; sessions: string[] }) {
  const cycles = state.deadlocks.flatMap(({ cycle }) => cycle);
  const victims = state.deadlocks.map(({ session }) => session);
  const isNew = (wait: Wait) =>
    !cycles.some(({ waiter, blocker }) => waiter === wait.waiter && blocker === wait.blocker);
  const waits = [...cycles, ...state.waits.filter(isNew)];
  if (waits.length === 0) return <p class="sb-empty">Nobody is waiting.</p>;

  const names = sessions.filter((name) => waits.some(({ waiter, blocker }) => name === waiter || name === blocker));
  const radius = Math.max(72, names.length * 11);
  const place = (name: string): Point => {
    const angle = Math.PI * (1 + (2 * names.indexOf(name)) / names.length);
    return { x: radius * Math.cos(angle), y: radius * Math.sin(angle) };
  };
  const [width, height] = [radius + 34, names.length > 2 ? radius + 42 : 52];

  return (
    <div class="sb-graph">
      <svg viewBox={`${-width} ${-height} ${2 * width} ${2 * height}`} role="img" aria-label="The waits listed next">
        {waits.map((wait, index) => (
          <Arrow key={index} from={place(wait.waiter)} to={place(wait.blocker)} inCycle={index < cycles.length} />
        ))}
        {names.map((name) => (
          <g key={name} class={sessionClass(sessions, name)} transform={`translate(${place(name).x} ${place(name).y})`}>
            <circle r={NODE} />
            <text dy="0.35em" textLength={name.length > 4 ? 34 : undefined} lengthAdjust="spacingAndGlyphs">
              {shortName(name, names)}
            </text>
            {victims.includes(name) && (
              <text class="sb-victim" y={NODE + 16}>
                victim
              </text>
            )}
          </g>
        ))}
      </svg>
      <div>
        {victims.length > 0 && (
          <p>
            <span class="sb-mark is-bad">Deadlock</span> The solid arrows formed a cycle. Aborting{" "}
            {victims.join(" and ")} broke it.
          </p>
        )}
        {waits.map(({ waiter, blocker, mode, target }, index) => (
          <p key={index}>
            <Session name={waiter} sessions={sessions} /> {index < cycles.length ? "waited" : "waits"} for{" "}
            <Session name={blocker} sessions={sessions} /> to get <code>{mode}</code> on <code>{target.text}</code>
          </p>
        ))}
      </div>
    </div>
  );
}
