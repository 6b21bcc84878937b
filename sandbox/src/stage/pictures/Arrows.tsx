/** The sessions in a ring, and arrows between them: who waits for whom, or who must come before whom. */
import { useContext } from "preact/hooks";
import { Cast, useColour } from "../cast.tsx";
import type { Arrow } from "../scene.ts";

interface Props {
  arrows: Arrow[];
  verb: "waits for" | "missed the write of";
  /** The session that the server singled out, and what it is called for that. */
  marked: string;
  mark: string;
}

type Point = [x: number, y: number];

const WIDTH = 320;
const LONGEST_LABEL = 26;

export function Arrows({ arrows, verb, marked, mark }: Props) {
  const { names, veiled } = useContext(Cast);
  const colour = useColour();
  const isPair = names.length < 3;
  const height = isPair ? 124 : 190;
  const centre = (name: string): Point => {
    const angle = (2 * Math.PI * names.indexOf(name)) / names.length + (isPair ? Math.PI : (5 * Math.PI) / 6);
    return [
      WIDTH / 2 + (isPair ? 118 : 128) * Math.cos(angle),
      (isPair ? 62 : 112) + 84 * Math.sin(angle) * (names.length > 3 ? 0.7 : 1),
    ];
  };
  const drawn = arrows.filter(([from, to]) => from !== to && names.includes(from) && names.includes(to));
  const said = drawn.map(([from, to, label]) => `${from} ${verb} ${to}, on ${label}.`);
  const empty = verb === "waits for" ? "Nobody is waiting" : "No dependency is noted";
  const description = [...said, marked && `${marked}: ${mark}.`].join(" ").trim() || empty;
  return (
    <svg
      class={`st-arrows ${marked ? "is-closed" : ""}`}
      viewBox={`0 0 ${WIDTH} ${height}`}
      role="img"
      aria-label={description}
    >
      {drawn.length === 0 && !veiled && (
        <text class="st-empty" x={WIDTH / 2} y={isPair ? 66 : 118}>
          {empty}
        </text>
      )}
      {drawn.map(([from, to, label]) => {
        const { path, head, middle } = curve(centre(from), centre(to), isPair ? 44 : 34);
        // A pair's labels lie outside the bends, clear of the arrows.
        const y = middle[1] + (!isPair ? -4 : middle[1] < height / 2 ? -21 : 14);
        return (
          <g key={`${from} ${to}`} class={`st-arrow ${colour(from)}`}>
            <path d={path} pathLength={1} />
            <polygon points={head} />
            <text x={middle[0]} y={y}>
              {verb === "waits for" ? `${from} wants` : `${from} missed ${to}'s write`}
            </text>
            <text class="st-what" x={middle[0]} y={y + 13}>
              {label.length > LONGEST_LABEL ? `${label.slice(0, LONGEST_LABEL - 1)}…` : label}
            </text>
          </g>
        );
      })}
      {names.map((name) => {
        const [x, y] = centre(name);
        const width = Math.max(32, name.length * 8 + 14);
        return (
          <g key={name} class={`st-node ${colour(name)} ${name === marked ? "is-marked" : ""}`}>
            <rect x={x - width / 2} y={y - 16} width={width} height={32} rx={16} />
            <text x={x} y={y + 4.5}>
              {name}
            </text>
            {name === marked && (
              <text class="st-what" x={x} y={y + 32}>
                {mark}
              </text>
            )}
          </g>
        );
      })}
    </svg>
  );
}

/** Bends to its own left, so that the two arrows of a pair do not meet, and stops short of both nodes. */
function curve([x0, y0]: Point, [x1, y1]: Point, bend: number) {
  const length = Math.hypot(x1 - x0, y1 - y0);
  const control: Point = [(x0 + x1) / 2 + (bend * (y1 - y0)) / length, (y0 + y1) / 2 - (bend * (x1 - x0)) / length];
  const towardsControl = ([x, y]: Point, distance: number, turn = 0): Point => {
    const angle = Math.atan2(control[1] - y, control[0] - x) + turn;
    return [x + distance * Math.cos(angle), y + distance * Math.sin(angle)];
  };
  const [start, tip, end] = [towardsControl([x0, y0], 22), towardsControl([x1, y1], 24), towardsControl([x1, y1], 31)];
  const middle: Point = [(start[0] + end[0]) / 4 + control[0] / 2, (start[1] + end[1]) / 4 + control[1] / 2];
  const head = [tip, towardsControl(tip, 11, 0.42), towardsControl(tip, 11, -0.42)].join(" ");
  return { path: `M${start}Q${control} ${end}`, head, middle };
}
