import pytest

from tests.generators import routines as generator
from tests.generators.campaign import FAULTS, explain, trial


@pytest.mark.parametrize("theme", generator.THEMES)
def test_generated_scripts_agree_with_the_server(postgres, theme):
    seeds = [seed for seed in range(60) if generator.theme_of(seed) == theme][:4]
    assert seeds
    for seed in seeds:
        script = generator.script(seed)
        result = trial(postgres, script)
        assert result.outcome not in FAULTS, f"seed {seed}\n{explain(postgres, script, result)}"
