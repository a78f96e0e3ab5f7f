"""Arrays of any shape and strides, for hypothesis."""

import numpy as np
import oracle
from hypothesis import strategies as st


@st.composite
def views(draw, kind, shape, dtype):
    """A view of that shape with its dimensions in any order and any steps, and the array that holds it."""
    order = draw(st.permutations(range(len(shape))))
    steps = [1, 1, 1, 2] + ([] if kind.name == "torch" else [-1])
    margins = [draw(st.sampled_from([0, 0, 1])) for _ in shape]
    chosen = [draw(st.sampled_from(steps)) if draw(st.booleans()) else 1 for _ in shape]
    sizes = [shape[d] * abs(step) + margin for d, step, margin in zip(order, chosen, margins, strict=True)]
    whole = kind.put(oracle.draw(dtype, sizes, draw(st.integers(0, 9))))
    view = whole[tuple(slice(margin, None) for margin in margins)]
    view = view[tuple(slice(None, None, step) for step in chosen)]
    return kind.permute(view, np.argsort(order).tolist()), whole


shapes = st.lists(st.integers(1, 5), min_size=1, max_size=4)
