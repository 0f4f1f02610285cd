"""Train a small convolutional network on scikit-learn's 8×8 digits. All its arithmetic is ndops.

    conv 3×3 → ReLU → conv 3×3 → ReLU → max pool 2×2 → dense → softmax

NumPy only holds the arrays, and draws the first weights and the order of the batches.
"""

from __future__ import annotations

import numpy as np
from sklearn.datasets import load_digits

import ndops as nd

EPOCHS, BATCH, RATE, MOMENTUM, HELD_OUT = 12, 32, 0.05, 0.9, 450

Arrays = dict[str, np.ndarray]


def first_weights(rng: np.random.Generator) -> Arrays:
    def drawn(*shape: int) -> np.ndarray:
        return rng.normal(0, (2 / np.prod(shape[1:])) ** 0.5, shape).astype(np.float32)

    weights = {"w1": drawn(16, 1, 3, 3), "w2": drawn(32, 16, 3, 3), "w3": drawn(10, 32 * 4 * 4)}
    return weights | {f"b{i}": np.zeros(len(weights[f"w{i}"]), np.float32) for i in (1, 2, 3)}


def forward(p: Arrays, x: np.ndarray) -> Arrays:
    """Every layer's output."""
    h1 = nd.relu(nd.conv2d(x, p["w1"], p["b1"], padding=1))
    h2 = nd.relu(nd.conv2d(h1, p["w2"], p["b2"], padding=1))
    features = nd.max_pool2d(h2, 2).reshape(len(x), -1)
    scores = nd.add(nd.matmul(features, p["w3"].T), p["b3"])
    return {"h1": h1, "h2": h2, "features": features, "scores": scores}


def gradients(p: Arrays, x: np.ndarray, one_hot: np.ndarray) -> Arrays:
    """Of the mean cross-entropy, with respect to each weight."""
    layers = forward(p, x)
    h1, h2 = layers["h1"], layers["h2"]
    d3 = nd.divide(nd.subtract(nd.softmax(layers["scores"]), one_hot), len(x))
    pooled = nd.matmul(d3, p["w3"]).reshape(len(x), -1, 4, 4)
    d2 = nd.multiply(nd.max_pool2d_backward(h2, pooled, 2), nd.step(h2))
    d1 = nd.multiply(nd.conv2d_backward_data(d2, p["w2"], h1.shape, padding=1), nd.step(h1))
    return {
        "w3": nd.matmul(d3.T, layers["features"]),
        "w2": nd.conv2d_backward_filter(h1, d2, p["w2"].shape, padding=1),
        "w1": nd.conv2d_backward_filter(x, d1, p["w1"].shape, padding=1),
        "b3": nd.sum(d3, axis=0),
        "b2": nd.sum(d2, axis=(0, 2, 3)),
        "b1": nd.sum(d1, axis=(0, 2, 3)),
    }


def main() -> None:
    rng, digits = np.random.default_rng(0), load_digits()
    images = nd.divide(nd.astype(digits.images[:, None], np.float32), 16)
    one_hot = np.eye(10, dtype=np.float32)[digits.target]
    held_out, training = np.split(rng.permutation(len(images)), [HELD_OUT])

    p = first_weights(rng)
    velocity = {name: np.zeros_like(weights) for name, weights in p.items()}
    for epoch in range(EPOCHS):
        rate = RATE * (1 - epoch / EPOCHS)
        for batch in np.array_split(rng.permutation(training), len(training) // BATCH):
            for name, gradient in gradients(p, images[batch], one_hot[batch]).items():
                nd.axpy(velocity[name], gradient, alpha=MOMENTUM, out=velocity[name])
                nd.axpy(velocity[name], p[name], alpha=-rate, out=p[name])

    guesses = nd.argmax(forward(p, images[held_out])["scores"], axis=1)
    accuracy = nd.mean(nd.equal(guesses, digits.target[held_out]))
    print(f"held-out accuracy: {accuracy:.1%} of {HELD_OUT} images")
    print(nd.stats.display())


if __name__ == "__main__":
    main()
