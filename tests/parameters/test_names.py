import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from realgap import InputError
from realgap.parameters.names import matches, select, split

NAMES = ["joint.a.b.damping", "joint.c.damping", "body.pole.com[x]", "body.pole.com[z]"]


@given(st.text("ab.[]*", max_size=6), st.text("ab.[]", max_size=8))
def test_the_wildcard_agrees_with_a_regular_expression(pattern, name):
    expression = ".*".join(map(re.escape, pattern.split("*")))
    assert matches(pattern, name) == bool(re.fullmatch(expression, name))


def test_the_middle_of_a_name_may_hold_dots():
    assert split("body.left.arm.com[z]") == ("body", "left.arm", "com", "z")
    assert split("world.wind[x]") == ("world", "", "wind", "x")
    assert select("joint.*.damping", NAMES) == NAMES[:2]


def test_a_vector_covers_its_components_and_brackets_are_not_special():
    assert select("body.pole.com", NAMES) == NAMES[2:]
    assert select("body.*.com[z]", NAMES) == NAMES[3:]


@pytest.mark.parametrize(
    ("wrong", "hint"),
    [
        ("joint.C.damping", 'mean "c"'),
        ("joint.c.dampng", 'mean "damping"'),
        ("jont.c.x", "joint, body"),
    ],
)
def test_a_wrong_name_is_answered_with_valid_ones(wrong, hint):
    with pytest.raises(InputError, match=hint):
        select(wrong, NAMES)
