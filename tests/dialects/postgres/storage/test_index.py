import random

from lesson_engine.dialects.postgres.storage.index import ABOVE, LEAF_ENTRIES, NULL, IndexEntries


def key(number):
    return ((0, number),)


def filled(numbers):
    entries = IndexEntries()
    for number in numbers:
        entries.add(key(number), object())
    return entries


def test_a_range_leaves_out_nulls_and_reads_both_ways():
    entries = filled([3, 1, 2])
    entries.add((NULL,), object())
    assert list(entries.between(key(2), (NULL,))) == [key(2), key(3)]
    assert list(entries.between((), (ABOVE,), backward=True)) == [(NULL,), key(3), key(2), key(1)]


def test_a_scan_keeps_its_place_while_the_index_changes():
    entries = filled([1, 3, 5])
    scan = entries.between((), (ABOVE,))
    assert next(scan) == key(1)
    entries.narrow(key(1), [])
    entries.add(key(0), object())
    entries.add(key(2), object())
    assert list(scan) == [key(2), key(3), key(5)]


def test_leaves_cover_every_key_and_none_overflows():
    numbers = random.Random(1).sample(range(10_000), 2000)
    entries = filled(numbers)
    leaves = {entries.leaf(key(number)) for number in numbers}
    sizes = [len(list(entries.between(*leaf))) for leaf in leaves]
    assert sum(sizes) == len(numbers)
    assert max(sizes) <= LEAF_ENTRIES
