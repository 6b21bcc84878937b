/** The stage: a column for each session, the database between them, and what just happened. The reader is the scheduler. */
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import { Cast, Html, Icon, Outcome, Prose, useColour } from "./cast.tsx";
import { Picture } from "./pictures/Picture.tsx";
import type { Player } from "./player.ts";
import { Session } from "./Session.tsx";
import type { Column, Opening, Role, Scene, Telling, Verdict } from "./scene.ts";
import { cameOutAs, concealed } from "./telling.ts";

interface Props {
  player: Player;
  telling?: Telling;
  veiled?: boolean;
}

const UNTOLD: Telling = { moral: "", isChallenge: false, ending: null, conceals: false };

export function Stage({ player, telling = UNTOLD, veiled = false }: Props) {
  const [, redraw] = useState({});
  const [listsAll, setListsAll] = useState(false);
  const { opening, source } = player.director;
  const { goal, asked } = source.staging;
  const { moves } = player;
  const scene = veiled && telling.conceals ? concealed(player.scene) : player.scene;
  const pressed = useSteadyButton();
  const body = useRatchet<HTMLDivElement>();
  const middle = useRatchet<HTMLDivElement>();
  useLayoutEffect(() => {
    const listener = () => redraw({});
    player.addEventListener("change", listener);
    return () => player.removeEventListener("change", listener);
  }, [player]);

  const names = opening.sessions.map(({ name }) => name);
  const step = (name: string) => (button: HTMLElement) => {
    pressed(button);
    player.step(name);
  };
  return (
    <Cast.Provider value={{ names, veiled }}>
      <div
        class="st"
        data-sessions={Math.min(names.length, 3)}
        data-moved={moves.length !== player.start || undefined}
        data-brief={(names.length > 2 && !asked && !listsAll) || undefined}
        aria-busy={player.busy}
      >
        <div class="st-body" ref={body} style={{ "--sessions": names.length }}>
          <div class="st-middle" ref={middle}>
            {!veiled && <Rules rules={opening.rules} verdict={scene.verdict} />}
            <Picture scene={scene} awaitsCycle={goal === "deadlock"} />
            <Commentary {...{ player, scene, telling, veiled }} />
          </div>
          {opening.sessions.map((role, index) => (
            <Session
              key={role.name}
              role={role}
              column={scene.columns[index] as Column}
              numbers={asked ? writtenNumbers(role) : playedNumbers(player, index)}
              asked={veiled ? asked : undefined}
              onStep={asked ? undefined : step(role.name)}
            />
          ))}
        </div>
        <div class="st-controls">
          {asked ? <Guided {...{ player, veiled }} /> : <Free player={player} />}
          {names.length > 2 && !asked && (
            <button
              type="button"
              class="st-control st-all"
              aria-pressed={listsAll}
              onClick={() => setListsAll(!listsAll)}
            >
              All steps
            </button>
          )}
        </div>
      </div>
    </Cast.Provider>
  );
}

function writtenNumbers({ lines }: Role): Map<number, number> {
  return new Map(lines.flatMap(({ place, number }) => (number ? [[place, number]] : [])));
}

/** Each statement that was sent gets the number of the move that sent it. */
function playedNumbers({ moves, scenes, director }: Player, index: number): Map<number, number> {
  const sent = moves.flatMap((name, count): [number, number][] => {
    const before = scenes[count]?.columns[index];
    return name === director.opening.sessions[index]?.name && before?.state === "ready" ? [[before.at, count + 1]] : [];
  });
  return new Map(sent);
}

/** The element never gets shorter at one width, so what is below it does not jump back and forth. */
function useRatchet<Box extends HTMLElement>() {
  const box = useRef<Box>(null);
  useEffect(() => {
    const release = () => box.current?.style.removeProperty("--tallest");
    addEventListener("resize", release);
    return () => removeEventListener("resize", release);
  }, []);
  useLayoutEffect(() => {
    if (box.current?.closest("[data-moved]"))
      box.current.style.setProperty("--tallest", `${box.current.offsetHeight}px`);
  });
  return box;
}

/** Keeps the pressed button under the reader's finger, though the picture above it may grow. */
function useSteadyButton(): (button: HTMLElement) => void {
  const pressed = useRef<{ button: HTMLElement; top: number } | undefined>(undefined);
  useLayoutEffect(() => {
    if (pressed.current) scrollBy(0, pressed.current.button.getBoundingClientRect().top - pressed.current.top);
    pressed.current = undefined;
  });
  return (button) => {
    pressed.current = { button, top: button.getBoundingClientRect().top };
  };
}

function Rules({ rules, verdict }: { rules: Opening["rules"]; verdict: Verdict }) {
  return (
    <>
      {rules.map(({ words, html }, index) => {
        const { verdict: state = "unknown", mark } = verdict.rules[index] ?? {};
        const [tone, icon, standing] = (
          {
            passed: ["good", "tick", verdict.over ? "Holds" : "True now"],
            failed: verdict.over ? (["bad", "cross", "Broken"] as const) : (["open", "dots", "Not true now"] as const),
            unknown: ["open", "dots", "Not known yet"],
            observed: ["open", "eye", "Now"],
          } as const
        )[state];
        return (
          <div key={html} class={`st-rule is-${tone}`} data-final={verdict.over || undefined}>
            <span>{words ? <Prose text={words} /> : <Html kind="st-sql" html={html} />}</span>
            <b>
              <Icon name={icon} />
              {standing}
            </b>
            {mark && <Outcome mark={mark} />}
          </div>
        );
      })}
    </>
  );
}

const MISSED: Record<string, string> = {
  check: "The rule held in that order.",
  deadlock: "No deadlock in that order.",
  wait: "Nobody had to wait in that order.",
  "endless wait": "Every step ended in that order.",
};

function Commentary({ player, scene: { news, verdict }, telling, veiled }: Required<Props> & { scene: Scene }) {
  const { goal, asked } = player.director.source.staging;
  const { moral, isChallenge, ending } = telling;
  const isDue = goal ? verdict.reached : verdict.over && (!ending || cameOutAs(ending, player.scenes));
  const mover = player.moves.at(-1);
  const colour = useColour();
  const failed = verdict.rules.some((rule) => rule.verdict === "failed");
  const invitation = asked ? "Nothing has been sent yet." : "You choose who moves next. Press a Step button.";
  const text =
    player.problem || (player.busy ? "Asking the engine, which starts on first use…" : news.text || invitation);
  return (
    <div class="st-commentary" role="status">
      <p class={`st-news is-${player.problem ? "bad" : news.tone} ${mover ? colour(mover) : "is-invitation"}`}>
        <Prose text={text} />
        {news.note && <small>{news.note}</small>}
        {verdict.over && !veiled && verdict.rules.length > 0 && (
          <span class="le-sr">{failed ? " The rule is broken." : " No rule is broken."}</span>
        )}
      </p>
      {isDue && (moral || isChallenge) && (
        <div class="st-moral">
          {isChallenge && <b>{player.assisted ? "There it is. " : "You did it. "}</b>}
          <Html html={moral} />
        </div>
      )}
      {verdict.over && !isDue && (
        <p class="st-moral is-missed">
          {isChallenge
            ? `${MISSED[goal ?? ""] ?? "That order did not do it."} Restart, and try another.`
            : "That order went another way than the question. Restart and follow it, or press Show me."}
        </p>
      )}
    </div>
  );
}

interface ControlProps {
  icon: Parameters<typeof Icon>[0]["name"];
  label: string;
  enabled?: boolean;
  act(): void;
}

function Control({ icon, label, enabled = true, act }: ControlProps) {
  return (
    <button type="button" class="st-control" aria-disabled={!enabled} onClick={() => enabled && act()}>
      <Icon name={icon} />
      {label}
    </button>
  );
}

function Free({ player }: { player: Player }) {
  const { moves, start, showing } = player;
  const show = () => (showing ? player.pause() : player.show(({ verdict }) => verdict.reached));
  return (
    <>
      <Control icon="undo" label="Undo" enabled={moves.length > start} act={() => player.undo()} />
      <Control icon="restart" label="Restart" enabled={moves.length > start} act={() => player.restart()} />
      <Control icon={showing ? "pause" : "play"} label={showing ? "Pause" : "Show me"} act={show} />
    </>
  );
}

/** A prediction's order is fixed, and it goes no further than the question until that is answered. */
function Guided({ player, veiled }: { player: Player; veiled: boolean }) {
  const last = veiled ? player.start : player.director.opening.written.length;
  return (
    <>
      <Control icon="undo" label="Back" enabled={player.moves.length > 0} act={() => player.undo()} />
      <Control icon="play" label="Next" enabled={player.moves.length < last} act={() => player.forward()} />
    </>
  );
}
