"""What clusters add to the chance dependence of two columns, as seen in the rows (Rao and Scott, 1981).

A correlation within clusters is one number for each column. It misses one person's several rows in a large cluster.
"""

import numpy as np
import pandas as pd


def shared_in_clusters(first: np.ndarray, second: np.ndarray, weights: np.ndarray, cluster: np.ndarray) -> float:
    """Over all pairs of rows in one cluster, the product of their pulls on chi-squared, for each degree of freedom.

    `first` and `second` are each row's levels. Pulls are taken about their mean, so a real dependence adds nothing.
    """
    first, second = (pd.factorize(levels)[0] for levels in (first, second))
    freedom = first.max() * second.max()
    if not freedom:
        return 0.0
    both = pd.factorize(first * (second.max() + 1) + second)[0]
    of_first, of_second, of_both = (_shares(levels, weights) for levels in (first, second, both))
    by_chance = of_first * of_second
    excess = of_both / by_chance - 1
    dependence = np.average(excess, weights=weights)

    def squares(levels: np.ndarray, share: np.ndarray) -> float:
        """Each row's weight times that of the other rows of its level in its cluster, over the level's share."""
        cell = pd.factorize(cluster * (levels.max() + 1) + levels)[0]
        return float(weights / share @ (np.bincount(cell, weights)[cell] - weights))

    pairs = weights * (np.bincount(cluster, weights)[cluster] - weights)
    products = squares(both, by_chance) - squares(first, of_first) - squares(second, of_second) + pairs.sum()
    about_the_mean = products - 2 * pairs @ excess + dependence * pairs.sum()
    return float(about_the_mean / freedom)


def _shares(levels: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """For each row, its level's share of all weight."""
    return np.bincount(levels, weights)[levels] / weights.sum()
