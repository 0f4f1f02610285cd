"""Do the shares that have risen most steadily keep rising? Asked with plain pandas, and again through `.nd`.

    pip install '.[factors]'
    python examples/factor_study.py [plot.png]

The data are the adjusted daily closing prices of 20 shares of the S&P 500, from 1990 to 2022. The package skfolio
(BSD licence, by the skfolio developers) supplies them for examples only, and not for investing. They have no gaps, so
one price in twenty is hidden at random, as when trading is halted.
"""

import importlib.metadata
import sys

import numpy as np
import pandas as pd
from study import compare

import ndops.pandas  # noqa: F401


def plain(prices):
    returns = prices.ffill(limit=5).pct_change()
    trend = returns.rolling(250, min_periods=200).mean()
    risk = returns.rolling(60, min_periods=40).std()
    ranks = (trend / risk).rank(axis=1, pct=True)
    holdings = ranks.ewm(halflife=10).mean()
    gains = (holdings.shift() * returns).sum(axis=1) / holdings.sum(axis=1).shift()
    lead = (gains - returns.mean(axis=1)).cumsum()
    return {"risk": risk, "holdings": holdings, "lead": lead, "correlation": returns.corr(min_periods=250)}


def with_ndops(prices):
    returns = prices.nd.ffill(limit=5).nd.pct_change()
    trend = returns.nd.rolling(250, min_periods=200).mean()
    risk = returns.nd.rolling(60, min_periods=40).std()
    ranks = (trend / risk).nd.rank(axis=1, pct=True)
    holdings = ranks.nd.ewm(halflife=10).mean()
    gains = (holdings.shift() * returns).nd.sum(axis=1) / holdings.nd.sum(axis=1).shift()
    lead = (gains - returns.nd.mean(axis=1)).nd.cumsum()
    return {"risk": risk, "holdings": holdings, "lead": lead, "correlation": returns.nd.corr(min_periods=250)}


def agree(found, expected):
    check = pd.testing.assert_frame_equal if expected.ndim == 2 else pd.testing.assert_series_equal
    check(found, expected, rtol=1e-9, atol=1e-12)


def share_prices():
    # Importing skfolio would load its solvers, and only this file is needed.
    path = importlib.metadata.distribution("skfolio").locate_file("skfolio/datasets/data/sp500_dataset.csv.gz")
    prices = pd.read_csv(path, index_col=0, parse_dates=True)
    return prices.where(np.random.default_rng(0).random(prices.shape) > 0.05)


def run():
    prices = share_prices()
    print(f"A factor study on prices from skfolio: {len(prices)} days × {prices.shape[1]} shares of the S&P 500")
    return compare(lambda: plain(prices), lambda: with_ndops(prices), agree, rounds=9)


def plot(results, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(12, 5.5), layout="constrained")
    axes = figure.subplot_mosaic([["lead", "correlation"], ["risk", "correlation"]])
    axes["lead"].plot(100 * results["lead"])
    axes["lead"].set(title="Holding by rank, less holding all alike", ylabel="sum of daily returns, %")
    axes["risk"].plot(100 * np.sqrt(252) * results["risk"].nd.median(axis=1))
    axes["risk"].set(title="Volatility of the median share", ylabel="% a year")
    names = results["correlation"].columns
    figure.colorbar(axes["correlation"].imshow(results["correlation"], vmin=0, vmax=1))
    axes["correlation"].set_title("Correlation of daily returns")
    axes["correlation"].set_xticks(range(len(names)), names, rotation=90)
    axes["correlation"].set_yticks(range(len(names)), names)
    figure.supxlabel("Data: the S&P 500 sample of skfolio", fontsize="small")
    figure.savefig(path)


def main(path="factor_study.png"):
    plot(run(), path)
    print(f"The plot is in {path}")


if __name__ == "__main__":
    main(*sys.argv[1:])
