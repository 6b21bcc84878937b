import pytest

from tests.generators import relations as generator
from tests.generators.campaign import FAULTS, explain, trial


@pytest.mark.parametrize("theme", generator.THEMES)
def test_generated_scripts_agree_with_the_server(postgres, theme):
    for seed in [seed for seed in range(200) if generator.theme_of(seed) == theme][:2]:
        script = generator.script(seed)
        result = trial(postgres, script)
        assert result.outcome not in FAULTS, f"seed {seed}\n{explain(postgres, script, result)}"
