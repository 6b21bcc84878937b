"""How long the grader takes to say "Right" to the solution of each fix-it exercise, in Chromium and in CPython.

    uv run python -m benchmarks.grading [--site BUILT_SITE]

In the browser an empty answer is graded first, to start the engine. The time runs from the click to the verdict.
"""

import argparse
import shutil
import time
from pathlib import Path
from statistics import median

from playwright.sync_api import Locator, sync_playwright

from benchmarks.browser import ROOT, served
from lesson_engine.explore.exercises import Fix, load_exercise
from lesson_engine.explore.grading import grade


def checked(box: Locator, answer: str, tone: str) -> float:
    box.locator(".cm-content").fill(answer)
    started = time.perf_counter()
    box.get_by_role("button", name="Check my answer").click()
    # A locator would look only twice a second.
    box.page.wait_for_function(f"document.querySelector('[data-tone={tone}]')", polling=20, timeout=120_000)
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--site", type=Path, help="a site that is already built")
    times = []
    with served(parser.parse_args().site) as (base, _), sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for path in sorted(ROOT.glob("docs/*/exercises/*.toml")):
            exercise = load_exercise(path.read_text(encoding="utf-8"))
            if not isinstance(exercise, Fix):
                continue
            part = path.parents[1]
            lesson = next(each for each in part.glob("*.md") if f"\n{path.stem}\n" in each.read_text(encoding="utf-8"))
            page.goto(f"{base}site/{part.name}/{lesson.stem}/")
            box = page.locator(f"lesson-exercise:has(#exercise-{path.stem})")
            box.get_by_role("button", name="Edit").click()
            checked(box, "", "failed")
            times.append(checked(box, exercise.solution, "passed"))
            started = time.perf_counter()
            grade(exercise, exercise.solution)
            print(f"{path.stem:<24} Chromium {times[-1]:4.1f} s   CPython {time.perf_counter() - started:4.1f} s")
    print(f"In Chromium, the median is {median(times):.1f} s and the longest {max(times):.1f} s.")


if __name__ == "__main__":
    main()
