/** Row versions: as a chain for each row with who would read which, or sorted by whether VACUUM may remove them. */
import { useContext } from "preact/hooks";
import { Badge, Cast, Locks, useColour } from "../cast.tsx";
import type { Chain, Heap, Version } from "../scene.ts";

export function Chains({ chains }: { chains: Chain[] }) {
  const { veiled } = useContext(Cast);
  return (
    <>
      {chains.map((chain, row) => (
        <OneChain key={chain.key || row} chain={chain} />
      ))}
      {chains.length === 0 && <p class="st-aside">no rows</p>}
      {chains.length > 0 && !veiled && <p class="st-aside">An eye marks the version that a session would read now.</p>}
    </>
  );
}

/** What never changes names the row, and each version shows the rest. */
function OneChain({ chain: { key, columns, versions, earlier, locks } }: { chain: Chain }) {
  const { veiled } = useContext(Cast);
  const colour = useColour();
  const first = versions[0]?.cells ?? [];
  const changing = columns.flatMap((_, at) => (versions.some(({ cells }) => cells[at] !== first[at]) ? at : []));
  const shown = changing.length > 0 ? changing : [columns.length - 1];
  return (
    <div class="st-chain">
      <div class="st-caption">
        <span>{[key, ...first.filter((_, at) => !shown.includes(at))].filter(Boolean).join(" · ")}</span>
        <Locks locks={locks} />
      </div>
      <ol>
        {earlier > 0 && <li class="st-aside">{earlier} older</li>}
        {versions.map((version, age) => {
          const [state, session, words] = standing(version, age === versions.length - 1);
          return (
            <li key={age + earlier}>
              <div class={`st-version is-${state} ${session && colour(session)}`}>
                {shown.map((at) => (
                  <div>
                    <small>{columns[at]}</small> <b>{version.cells[at]}</b>
                  </div>
                ))}
                {version.ids && (
                  <div class="st-ids">
                    <span>xmin {version.ids[0]}</span> <span>xmax {version.ids[1]}</span>
                  </div>
                )}
                <em>{words}</em>
              </div>
              <div class="st-locks">
                {!veiled &&
                  version.seers.map(([name, hasSnapshot]) => (
                    <Badge
                      key={name}
                      session={name}
                      kind={hasSnapshot ? "holds" : "reads"}
                      icon="eye"
                      says={hasSnapshot ? "keeps a snapshot that sees this version" : "would read this version"}
                    />
                  ))}
              </div>
            </li>
          );
        })}
      </ol>
    </div>
  );
}

function standing({ made, ended }: Version, isNewest: boolean): [state: string, session: string, words: string] {
  if (made[1] === "aborted") return ["dead", "", "rolled back"];
  if (ended?.[1] === "committed")
    return ["dead", "", `${isNewest ? "deleted" : "replaced"} by ${ended[0] || "set-up"}`];
  if (made[1] === "in progress") return ["draft", made[0], `${made[0]}, uncommitted`];
  if (ended?.[1] === "in progress" && isNewest) return ["live", ended[0], `${ended[0]} is deleting it`];
  return ["live", "", "committed"];
}

/** Of more versions than this, a tile has room only for the first column. */
const ROOMY = 9;

export function Horizon({ heap: { removable, kept, live, holders } }: { heap: Heap }) {
  const { veiled } = useContext(Cast);
  const colour = useColour();
  const isRoomy = removable.length + kept.length + live.length <= ROOMY;
  const zone = (kind: string, title: string, versions: Version[]) => (
    <div class={`st-zone is-${kind}`}>
      <p>
        <b key={versions.length} class="st-value">
          {versions.length}
        </b>{" "}
        {title}
      </p>
      <ul>
        {versions.map(({ cells, made }, at) => (
          <li
            key={`${cells} ${at}`}
            class={made[1] === "in progress" ? `is-draft ${colour(made[0])}` : ""}
            title={cells.join(", ")}
          >
            {isRoomy ? cells.join(" ") : cells[0]}
          </li>
        ))}
      </ul>
    </div>
  );
  return (
    <div class={holders[0] && !veiled ? colour(holders[0]) : ""}>
      {veiled ? (
        zone("removable", "dead", [...removable, ...kept])
      ) : (
        <>
          {zone("removable", "dead, which VACUUM may remove", removable)}
          <p class="st-horizon">
            <span>{holders.length > 0 ? "the horizon, held here by" : "the horizon, which nobody holds back"}</span>
            {holders.map((name) => (
              <Badge key={name} session={name} kind="holds" says="holds the horizon back" />
            ))}
          </p>
          {zone("kept", "dead, which VACUUM must keep", kept)}
        </>
      )}
      {zone("live", "live or uncommitted", live)}
    </div>
  );
}
