"""Black-Scholes prices and sensitivities of many options, at a volatility filtered daily with GARCH."""

import math

import numpy as np

SIZES = {"small": {"days": 100_000, "options": 2000}, "large": {"days": 2500, "options": 10_000_000}}


def inputs(days: int, options: int) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, float, float]:
    rng = np.random.default_rng(23)
    returns = 0.01 * rng.standard_t(8, days)
    return (
        returns,
        rng.uniform(70, 130, options),
        rng.uniform(0.1, 2, options),
        rng.random(options) < 0.5,
        100.0,
        0.03,
    )


def run(
    returns: np.ndarray, strike: np.ndarray, expiry: np.ndarray, is_call: np.ndarray, spot: float, rate: float
) -> tuple[np.ndarray, ...]:
    def density(z: np.ndarray) -> np.ndarray:
        return np.exp(-0.5 * z * z) / math.sqrt(2 * math.pi)

    def cdf(z: np.ndarray) -> np.ndarray:  # a three-term approximation of the normal tail, good to about 1e-5
        t = 1 / (1 + 0.33267 * np.abs(z))
        tail = density(z) * t * (0.4361836 + t * (-0.1201676 + t * 0.9372980))
        return np.where(z > 0, 1 - tail, tail)

    variance = np.empty(len(returns))
    variance[0] = np.var(returns, ddof=1)
    for i in range(1, len(returns)):
        variance[i] = 4e-6 + 0.07 * returns[i - 1] ** 2 + 0.9 * variance[i - 1]
        if returns[i - 1] < 0:  # losses raise volatility more than gains
            variance[i] += 0.02 * returns[i - 1] ** 2
    sigma = np.sqrt(252 * variance[-1]) * (1 + 0.5 * np.log(strike / spot) ** 2)
    spread = sigma * np.sqrt(expiry)
    d1 = (np.log(spot / strike) + (rate + 0.5 * np.power(sigma, 2)) * expiry) / spread
    side = np.where(is_call, 1.0, -1.0)
    delta = side * cdf(side * d1)
    price = spot * delta - side * strike * np.exp(-rate * expiry) * cdf(side * (d1 - spread))
    return variance, price, delta, spot * density(d1) * np.sqrt(expiry)
