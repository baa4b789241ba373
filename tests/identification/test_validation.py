"""What a twin's score on left-out data is called."""

import numpy as np

from realgap.identification.replay import Replay
from realgap.identification.validation import validate
from realgap.identification.windows import cut_windows


def test_a_large_gain_in_one_window_alone_is_neither_sure_nor_nothing(pole, simulate):
    windows = cut_windows(pole, simulate(pole, {}, count=1))
    replay = Replay(pole, windows)
    model = replay.predict({})[0]
    windows.measured[3] += 1  # where only the twin is right
    twin = np.where(np.arange(len(windows))[:, None, None] == 3, windows.measured, model)
    found = validate(replay, twin, "a log", 0)
    assert found.ratio < 0.1 and not found.better
    assert "seems better than the model, but not surely" in found.verdict
