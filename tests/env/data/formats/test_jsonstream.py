"""A property test: the streaming reader agrees with the standard library's."""

import io
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from shared import SEEDED

from gscan_env import GscanError
from gscan_env.data.formats import jsonstream

VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=4), inner, max_size=4)
    ),
    max_leaves=12,
)


class Trickle(io.StringIO):
    def read(self, size=-1):
        return super().read(7)


def walked(text):
    def value():
        if stream.peek() == "[":
            return [value() for _ in stream.items()]
        return {key: value() for key in stream.keys()} if stream.peek() == "{" else stream.value()  # noqa: SIM118

    stream = jsonstream.JsonStream(Trickle(text))
    found = value()
    stream.finish()
    return found


@SEEDED
@given(VALUES, st.sampled_from([None, 1]), st.booleans(), st.data())
def test_the_json_stream_reads_and_refuses_what_json_does(
    monkeypatch, value, indent, escaped, data
):
    monkeypatch.setattr(jsonstream, "MAX_VALUE_CHARACTERS", 120)  # so that it reads in pieces
    text = json.dumps(value, indent=indent, ensure_ascii=escaped)
    at = data.draw(st.integers(0, len(text)))
    for each in (
        text,
        text[:at],
        text[:at] + data.draw(st.sampled_from('[]{},:" x')) + text[at + 1 :],
    ):
        try:
            wanted = json.loads(each)
        except ValueError:
            with pytest.raises(GscanError):
                walked(each)
        else:
            assert walked(each) == wanted
