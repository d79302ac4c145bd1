"""Vector quantization of the teachers' probabilities."""

import numpy as np
from label_file import HEAD_COLUMNS, PROBABILITY_SCALE

CODEBOOK_SIZE = 1024
K_MEANS_ITERATIONS = 8
K_MEANS_SAMPLE_SIZE = 40_000
CHUNK_ROW_COUNT = 2000


def find_nearest_centroids(points: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    half_norms = (centroids**2).sum(1) / 2
    chunks = (points[start : start + CHUNK_ROW_COUNT] for start in range(0, len(points), CHUNK_ROW_COUNT))
    return np.concatenate([(chunk @ centroids.T - half_norms).argmax(1) for chunk in chunks])


def quantize_probabilities(probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return a codebook and codes from k-means under the Hellinger distance."""
    points = np.sqrt(probabilities)
    sample = points[np.random.default_rng(0).permutation(len(points))[:K_MEANS_SAMPLE_SIZE]]
    centroids = sample[:CODEBOOK_SIZE].copy()
    for _ in range(K_MEANS_ITERATIONS):
        codes = find_nearest_centroids(sample, centroids)
        for code in np.unique(codes):
            centroids[code] = sample[codes == code].mean(0)
    codebook = centroids**2
    for columns in HEAD_COLUMNS.values():
        codebook[:, columns] /= codebook[:, columns].sum(1, keepdims=True)
    codes = find_nearest_centroids(points, centroids)
    return np.rint(codebook * PROBABILITY_SCALE).astype(np.uint16), codes.astype(np.uint16)
