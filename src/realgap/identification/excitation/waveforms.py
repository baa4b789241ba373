"""The family of commands that is searched: a phrase of two tones, which starts and ends at rest."""

from dataclasses import dataclass

import numpy as np
import scipy

from realgap.arrays import Array

NUMBERS = 9  # for each command
_EDGE = 0.02  # s, the least that a swing from one side to the other takes
_RAMP = (0.05, 0.8)  # s to fade in, and out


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
        pitches, phases, (blend, sharpness, offset, size, fade) = parts[:2], parts[2:4], parts[4:]
        time = np.arange(self.rows) / self.rate
        tones = self.band[0] * (self.band[1] / self.band[0]) ** scipy.special.ndtr(pitches)
        # Phases count from the middle, where a change of pitch then disturbs the least.
        sines = np.sin(2 * np.pi * tones * (time - time[-1] / 2) + 2 * phases)
        shares = np.stack([scipy.special.expit(2 * blend + 1), scipy.special.expit(-2 * blend - 1)])
        steepest = 2 / (_EDGE * 2 * np.pi * (shares * tones).sum(axis=0))
        squareness, wave = sharpness.clip(-3, 3) + 0.5, (shares * sines).sum(axis=0)
        # From a triangle, which holds a target's speed, through a sine to a square.
        steep = np.clip(2 * squareness * np.exp(squareness / 2), 1e-3, steepest)
        pointed = np.clip(np.tanh(-3 * squareness), 1e-3, 0.98)
        wave = np.arcsin(pointed * np.tanh(steep * wave) / np.tanh(steep)) / np.arcsin(pointed)
        lean = np.tanh(0.2 * offset)
        fading = _RAMP[0] * (_RAMP[1] / _RAMP[0]) ** scipy.special.ndtr(fade)
        ramp = np.sin(np.pi / 2 * (np.minimum(time, time[::-1]) / fading).clip(0, 1)) ** 2
        sizes = self.levels[:, None] * np.exp(0.6 * size.clip(-6, 6))
        return ramp * (lean + (1 - np.abs(lean)) * wave), sizes
