import pytest

from tests.generators import postgres as generator
from tests.generators.campaign import FAULTS, explain, shrink, trial

SEEDS = range(150)


@pytest.mark.parametrize("theme", generator.THEMES)
def test_generated_scripts_agree_with_the_server(postgres, theme):
    seeds = [seed for seed in SEEDS if generator.theme_of(seed) == theme]
    outcomes = []
    for seed in seeds:
        script = generator.script(seed)
        result = trial(postgres, script)
        assert result.outcome not in FAULTS, f"seed {seed}\n{explain(postgres, script, result)}"
        outcomes.append(result.outcome)
    assert outcomes.count("race") < len(seeds) / 2


def test_a_seed_always_gives_the_same_script():
    scripts = [generator.script(seed) for seed in SEEDS]
    assert scripts == [generator.script(seed) for seed in SEEDS]
    assert len(set(scripts)) == len(SEEDS)


def test_shrinking_keeps_only_the_lines_that_matter():
    script = "CREATE;\nA: one;\nB: two;\nA: three;\nC: four;\nB: five;\n"
    assert shrink(script, lambda text: "two" in text and "three" in text) == "CREATE;\nB: two;\nA: three;\n"
