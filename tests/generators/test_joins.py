from tests.generators.joins import verdicts


def test_a_join_locks_what_the_server_does_unless_its_plan_is_called_close(mysql):
    certain = [(text, agrees) for seed in range(6) for text, agrees, close in verdicts(mysql, seed) if not close]
    assert len(certain) > 15
    assert [text for text, agrees in certain if not agrees] == []
