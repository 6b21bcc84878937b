/** The cycle of waits: a ring of sessions, and beside it what the report says of each. */
import type { Member } from "./answers.ts";
import { Name, Prose, Sql, useSessionClass } from "./pieces.tsx";

const [WIDTH, HEIGHT, RADIUS, NODE] = [280, 236, 78, 21];
/** The angle that an arrow leaves free around a session. */
const CLEARANCE = (NODE + 6) / RADIUS;

function point(angle: number, radius = RADIUS): [number, number] {
  return [WIDTH / 2 - radius * Math.cos(angle), HEIGHT / 2 - radius * Math.sin(angle)];
}

function Ring({ members }: { members: Member[] }) {
  const classOf = useSessionClass();
  const ring = members.length > 1 ? members : [...members, { name: "?", edge: "", is_victim: false }];
  const step = (2 * Math.PI) / ring.length;
  const clearance = Math.min(CLEARANCE, step / 2.5);
  const waits = ring.map(({ name }, index) => `${name} waits for ${ring[(index + 1) % ring.length]?.name}`);
  return (
    <svg class="dg-ring" viewBox={`0 0 ${WIDTH} ${HEIGHT}`} role="img" aria-label={waits.join(", ")}>
      {ring.map(({ name, edge, is_victim }, index) => {
        const [start, end] = [index * step + clearance, (index + 1) * step - clearance];
        const [x, y] = point(index * step);
        const [labelX, labelY] = point((index + 0.5) * step, RADIUS + 22);
        return (
          <g key={name} class={classOf(name)}>
            <path class="dg-arc" d={`M${point(start)} A${RADIUS},${RADIUS} 0 0 1 ${point(end - 0.08)}`} />
            <path
              class="dg-head"
              d="M0,0 l-6,11 h12 z"
              transform={`translate(${point(end)}) rotate(${(end * 180) / Math.PI - 4})`}
            />
            {ring.length <= 3 && (
              <text class="dg-edge" x={labelX} y={labelY}>
                {ring.length > 2 ? edge : `${name} waits${edge && ` for ${edge}`}`}
              </text>
            )}
            <circle cx={x} cy={y} r={ring.length > 7 ? NODE / 1.6 : NODE} />
            <text class="dg-letter" x={x} y={y}>
              {name}
            </text>
            {is_victim && (
              <g class="dg-cross" transform={`translate(${x - 16},${y - 16})`}>
                <circle r="9" />
                <path d="M-3.5,-3.5 l7,7 m0,-7 l-7,7" />
              </g>
            )}
          </g>
        );
      })}
      <text class="dg-middle" x={WIDTH / 2} y={HEIGHT / 2}>
        deadlock
      </text>
    </svg>
  );
}

export function Cycle({ members }: { members: Member[] }) {
  const classOf = useSessionClass();
  return (
    <div class="dg-cycle">
      {members.length <= 12 && <Ring members={members} />}
      <div class="dg-members">
        {members.map(({ name, called, statement, waits, holds, is_victim }) => (
          <div key={name} class={`dg-member ${classOf(name)}`}>
            <div class="dg-row">
              <Name name={name} />
              <small>{called}</small>
              {is_victim && <span class="dg-badge is-error">Rolled back</span>}
            </div>
            {statement ? <Sql sql={statement} /> : <p class="dg-quiet">The text does not show its statement.</p>}
            <p>
              <Prose text={waits} />
            </p>
            {holds.length > 0 && (
              <p class="dg-quiet">
                <Prose text={holds.join(" ")} />
              </p>
            )}
          </div>
        ))}
      </div>
    </div>
  );
}
