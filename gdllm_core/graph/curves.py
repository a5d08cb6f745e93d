"""Choosing a point on a dev curve without chasing its noise."""

from collections.abc import Sequence

import numpy as np


def steady_peak(scores: Sequence[float], spread: float, preferred: int) -> int:
    """The highest point of the curve once blurred by a Gaussian `spread` points wide. Ties go towards `preferred`."""
    points = np.arange(len(scores))
    kernel = np.exp(-0.5 * ((points[:, None] - points) / spread) ** 2)
    smooth = kernel @ np.asarray(scores) / kernel.sum(axis=1)
    peaks = points[smooth >= smooth.max() - 1e-9]
    return int(peaks[np.abs(peaks - preferred).argmin()])
