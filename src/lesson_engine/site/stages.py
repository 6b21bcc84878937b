"""An example or an exercise on the stage: its opening in the page, and the rest of its states in a file."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import asdict, replace
from html import escape
from typing import Any

from lesson_engine.browser.stage.production import PICTURES, Json, Production, Staging
from lesson_engine.script.transcript import Dialect
from lesson_engine.site.blocks import AuthorError
from lesson_engine.site.library import Context
from lesson_engine.site.markup import data_script
from lesson_engine.site.stage_states import MOST_STATES, precomputed
from lesson_engine.sql.errors import Refusal

FOLDER = "assets/stages/"
AS_WRITTEN = "as written"


def staging_of(script: str, dialect: Dialect, keys: Mapping[str, Any]) -> Staging:
    """From an author's keys, which are checked against the script."""
    staging = Staging(
        picture=keys["stage"],
        goal="" if keys.get("when") == AS_WRITTEN else str(keys.get("goal") or keys.get("when", "")),
        names=dict(keys.get("names", {})),
        tables=tuple(keys.get("tables", ())),
        modes=bool(keys.get("modes")),
        asked=keys.get("step", 0),
    )
    production, rule = Production(script, dialect, staging), keys.get("rule", ())
    words = [rule] if isinstance(rule, str) else list(rule)
    if staging.picture not in PICTURES:
        raise AuthorError(f"`stage` must be one of {', '.join(PICTURES)}")
    if strangers := staging.names.keys() - production.piles.keys():
        raise AuthorError(f"`names` has {', '.join(sorted(strangers))}, but the script has no such session")
    if len(words) > len(production.rules) and not staging.asked:
        raise AuthorError("each `rule` needs a Check, and the Checks must stand last")
    return replace(staging, rules={check.text: text for check, text in zip(production.rules, words, strict=False)})


def stage_html(script: str, dialect: Dialect, keys: Mapping[str, Any], moral: str, context: Context) -> str:
    """A prediction follows the order as written, so it needs no other. STAGE_STATES=0 makes every stage so quick."""
    try:
        staging = staging_of(script, dialect, keys)
        most = 0 if staging.asked else int(os.environ.get("STAGE_STATES", MOST_STATES))
        states = precomputed(script, dialect, staging, keys.get("start", 0), most)
    except Refusal as refusal:
        raise AuthorError(f"the stage refuses it: {refusal.message}") from None
    if staging.goal and not states["reached"]:
        raise AuthorError(f"the order as written does not reach the goal `{staging.goal}`")
    graph = json.dumps(states["graph"], separators=(",", ":"))
    name = f"{FOLDER}{hashlib.sha256(graph.encode()).hexdigest()[:12]}.json"
    context.library.files[name] = graph
    data = {
        "source": {"script": script, "dialect": dialect, "staging": asdict(staging)},
        "opening": states["opening"],
        "graph": name,
        "telling": {
            "moral": moral,
            "isChallenge": "goal" in keys,
            "ending": states["ending"] if keys.get("when") == AS_WRITTEN else None,
            "conceals": keys.get("conceal", False),
        },
    }
    return f"<lesson-stage data-search-exclude>{data_script(data)}{_stand_in(states['opening'])}</lesson-stage>"


def _stand_in(opening: Json) -> str:
    """The sessions' steps, which hold the stage's place until the page's script draws it."""
    columns = (
        f"<div><b>{escape(session['name'])}</b> {escape(session['caption'])}"
        + "".join(f'<div class="tl-sql">{line["html"]}</div>' for line in session["lines"])
        + "</div>"
        for session in opening["sessions"]
    )
    return f'<div class="stage-stand-in">{"".join(columns)}</div>'
