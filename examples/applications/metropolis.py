"""Bayesian logistic regression by thousands of Metropolis chains at once."""

import argparse
import math
import sys

import numpy as np

import ambidex as ax
from common import check, load_table, picture, timed

PRIOR_SPREAD = 5.0


def log_posterior(coefficients: ax.Array, signed: ax.Array) -> ax.Array:
    """For each column of coefficients. A row of `signed` is a case's predictors, negated for outcome 0."""
    scores = signed @ coefficients
    misfit = ax.maximum(-scores, 0) + ax.log1p(ax.exp(-abs(scores)))
    return -ax.sum(misfit, axis=0) - ax.sum(coefficients**2, axis=0) / (2 * PRIOR_SPREAD**2)


def sample(signed: ax.Array, chains: int, steps: int) -> ax.Array:
    """The last state of each chain, as a column. The chains are independent, and so are these draws."""
    random = ax.random.default_rng(1)
    size = signed.shape[1]
    # Proposals follow the posterior's shape at zero, where it is narrowest.
    covariance = ax.linalg.inv(signed.T @ signed / 4 + ax.eye(size) / PRIOR_SPREAD**2)
    spread = 2.4 / size**0.5 * ax.linalg.cholesky(covariance)
    state = ax.zeros((size, chains))
    height = log_posterior(state, signed)
    for _ in range(steps):
        proposal = state + spread @ random.standard_normal(state.shape)
        offered = log_posterior(proposal, signed)
        accept = height - offered < random.exponential(size=chains)
        state, height = ax.where(accept, proposal, state), ax.where(accept, offered, height)
        ax.eval(state, height)
    return state


def quadrature_error(signed: ax.Array, draws: ax.Array) -> ax.Array:
    """How many standard errors the means and spreads of two coefficients lie from those on a fine grid."""
    means, spreads = ax.mean(draws, axis=1), ax.std(draws, axis=1)
    axes = means[:, None] + spreads[:, None] * ax.linspace(-10, 10, 101)
    grid = ax.reshape(ax.stack(ax.meshgrid(*axes)), (2, -1))
    heights = log_posterior(grid, signed)
    weights = ax.exp(heights - ax.max(heights))
    weights = weights / ax.sum(weights)
    true_means = grid @ weights
    true_spreads = ax.sqrt((grid - true_means[:, None]) ** 2 @ weights)
    return ax.max(
        ax.maximum(abs(means - true_means), abs(spreads - true_spreads)) / true_spreads
    ) * math.sqrt(draws.shape[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", nargs="?", help="rows of predictors and then an outcome of 0 or 1")
    parser.add_argument("--chains", type=int, default=8192)
    parser.add_argument("--steps", type=int, default=500)
    parser.add_argument("--picture")
    options = parser.parse_args()
    if options.chains < 100 or options.steps < 1:
        parser.error("give at least 100 chains and one step")
    if options.table:
        table = load_table(options.table)
        predictors, outcomes = table[:, :-1], table[:, -1]
        if (
            predictors.size == 0
            or ax.any((outcomes != 0) & (outcomes != 1))
            or ax.any(ax.std(predictors, axis=0) == 0)
        ):
            sys.exit(f"{options.table}: expected predictors that vary, and a last column of 0 and 1")
    else:
        random = ax.random.default_rng(2)
        predictors = random.standard_normal((300, 3))
        outcomes = random.random(300) < 1 / (1 + ax.exp(0.5 - predictors @ ax.asarray([1.5, -1, 0])))
    standardised = (predictors - ax.mean(predictors, axis=0)) / ax.std(predictors, axis=0)
    signed = (
        ax.concat([ax.ones((outcomes.size, 1)), standardised], axis=1)
        * ax.where(outcomes == 1, 1, -1)[:, None]
    )

    simple = signed[:, :2]
    error = quadrature_error(simple, sample(simple, options.chains, options.steps))
    check("one predictor's posterior against quadrature, in standard errors", error, 4)
    with timed(f"{options.chains} chains of {options.steps} steps"):
        draws = sample(signed, options.chains, options.steps)
    for i, row in enumerate(draws):
        name = f"predictor {i}, per standard deviation" if i else "intercept"
        print(f"{name}: {float(ax.mean(row)):.3f} +- {float(ax.std(row)):.3f}")
    if options.picture:
        with picture(
            options.picture, "The posterior: one draw from each chain", "intercept", "predictor 1"
        ) as axes:
            axes.scatter(*np.asarray(draws[:2]), s=2, linewidths=0)


if __name__ == "__main__":
    main()
