"""The family of commands that is searched: a phrase of two tones, which starts and ends at rest."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, ndtr

from realgap.arrays import Array

NUMBERS = 8  # for each command
_EDGE = 0.02  # s, the least that a swing from one side to the other takes
_RAMP = 0.15  # s


@dataclass(frozen=True)
class Waveforms:
    rate: float
    rows: int
    band: tuple[float, float]
    levels: Array  # (command,): the swing at which each command alone about reaches a limit

    def __call__(self, numbers: Array) -> tuple[Array, Array]:
        """Shapes within ±1, (trial, command, row), and their sizes, (trial, command, 1).

        Standard normal `numbers`, (trial, command × NUMBERS), cover the family.
        """
        parts = numbers.reshape(len(numbers), -1, NUMBERS, 1).transpose(2, 0, 1, 3)
        pitches, phases, (blend, sharpness, offset, size) = parts[:2], parts[2:4], parts[4:]
        time = np.arange(self.rows) / self.rate
        tones = self.band[0] * (self.band[1] / self.band[0]) ** ndtr(pitches)
        # Phases count from the middle, where a change of pitch then disturbs the least.
        sines = np.sin(2 * np.pi * tones * (time - time[-1] / 2) + 2 * phases)
        shares = np.stack([expit(2 * blend + 1), expit(-2 * blend - 1)])
        steepest = 2 / (_EDGE * 2 * np.pi * (shares * tones).sum(axis=0))
        steepness = np.minimum(np.exp(1 + 1.5 * sharpness.clip(-3, 3)), steepest)
        wave = np.tanh(steepness * (shares * sines).sum(axis=0)) / np.tanh(steepness)
        lean = np.tanh(0.2 * offset)
        ramp = np.sin(np.pi / 2 * (np.minimum(time, time[::-1]) / _RAMP).clip(0, 1)) ** 2
        sizes = self.levels[:, None] * np.exp(0.6 * size.clip(-6, 6))
        return ramp * (lean + (1 - np.abs(lean)) * wave), sizes
