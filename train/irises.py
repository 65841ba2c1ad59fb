"""Draws unwrapped irises for training, already shrunk to a quarter. Nothing here comes from a real person."""

import math

import torch
from torch import Tensor
from torch.nn import functional

ROWS, COLS = 16, 128
MARGIN = 4  # cells around a pattern, for a careless unwrapping to read

RADIUS = ((torch.arange(ROWS) + 0.5) / ROWS)[:, None]  # 0 at the pupil, 1 at the limbus
ANGLE = torch.arange(COLS) * 2 * math.pi / COLS  # 0 points right, and a quarter turn down


def between(count: int, low: float, high: float) -> Tensor:
    return low + (high - low) * torch.rand(count, 1, 1)


def mottle(count: int, rows: int, knee: float, slope: Tensor | float, stretch: Tensor | float = 1) -> Tensor:
    """Return noise of unit deviation whose spectrum is flat up to knee, in cycles a cell, and then falls."""
    down, along = torch.fft.fftfreq(rows)[:, None] * stretch, torch.fft.rfftfreq(COLS)
    gain = (1 + (down.square() + along.square()) / knee**2) ** (-slope / 2)
    noise: Tensor = torch.fft.irfft2(torch.fft.rfft2(torch.randn(count, rows, COLS)) * gain)
    return noise / noise.std((1, 2), keepdim=True)


def wave(count: int, cycles: int) -> Tensor:
    """Return that many cycles round the eye, with a Gaussian height and any phase."""
    return torch.randn(count, 1, 1) * (cycles * ANGLE + between(count, 0, 2 * math.pi)).cos()


def patterns(count: int) -> Tensor:
    """Return new irises."""
    return mottle(count, ROWS + 2 * MARGIN, 0.09, between(count, 1.2, 2), between(count, 0.8, 1.6))


def capture(pattern: Tensor) -> Tensor:
    """Return grey levels and a mask for one look at each iris, as count x 2 x ROWS x COLS."""
    n = len(pattern)
    # Errors in both outlines, a pupil that does not stretch the iris evenly, and a turn between two candidates.
    inner = 0.25 * (wave(n, 0) + wave(n, 1) + wave(n, 2))
    outer = 0.5 * (wave(n, 0) + wave(n, 1) + 0.5 * wave(n, 2))
    y = ROWS * RADIUS + (1 - RADIUS) * inner + RADIUS * outer + 2.5 * RADIUS * (1 - RADIUS) * wave(n, 0)
    x = (
        torch.arange(COLS)
        + 0.5
        + between(n, -0.4, 0.4)
        + 0.3 * wave(n, 1)
        + 0.2 * wave(n, 2)
        + 0.3 * RADIUS * wave(n, 1)
    )
    grid = torch.stack([(x - COLS / 2) / (COLS / 2 + MARGIN), (y - ROWS / 2) / (ROWS / 2 + MARGIN)], -1)
    wrapped = functional.pad(pattern, (MARGIN, MARGIN), "circular")[:, None]
    texture = functional.grid_sample(wrapped, grid, padding_mode="border", align_corners=False)[:, 0]
    texture = texture * (1.25 - 0.75 * RADIUS) + between(n, 0.2, 0.6) * mottle(n, ROWS, 0.2, 1.0)

    height = (0.4 + 0.6 * RADIUS) * (ANGLE + between(n, -0.2, 0.2)).sin()
    below_upper, above_lower = height + between(n, 0.25, 0.9), between(n, 0.55, 1.1) - height
    lashes = (mottle(n, ROWS, 0.15, 2.0) - 0.3).relu() * (1 - below_upper / 0.3).clamp(0, 1)
    light = 0.6 * mottle(n, ROWS, 0.03, 3.0) + wave(n, 1) + wave(n, 2)
    shadows = between(n, 0, 3) * (-below_upper.relu() / 0.12).exp() + wave(n, 0) * (-above_lower.relu() / 0.05).exp()
    # What all eyes share: a dark rim at the pupil, a bright one at the sclera, and the lamp's glow below the pupil.
    rims = (3 + wave(n, 1) + wave(n, 3)) * ((y - ROWS) / 1.5).exp() - (1.5 + wave(n, 2)) * (-y / 0.8).exp()
    glow = between(n, 0, 4) * (-((ANGLE - between(n, 1.3, 1.8)) / 0.2).square() - (RADIUS / 0.4 - 1).square()).exp()
    level = texture + light - shadows + rims + glow - between(n, 0, 4) * lashes
    mask = (torch.minimum(below_upper, above_lower) > 0).float()
    return torch.stack([between(n, 60, 130) * (between(n, 0.03, 0.08) * level.clamp(-12, 12)).exp(), mask], 1)
