"""A short form of the soak in `make stress`."""

from random import Random

from harness.stress import soak, soak_deck


def test_two_rounds_leak_nothing_repeat_their_counts_and_restore_the_machine():
    draw = Random(1)
    single_step = soak_deck.Line("snippet db -n 1 -e instructions", {"vector": 1})
    deck = [*soak_deck.deal(draw, measurements=9, refusals=1), single_step]
    assert "20 measurements and 2 refused lines" in soak.soak("skylake", deck, 2, draw)
