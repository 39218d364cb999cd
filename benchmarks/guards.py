"""What guarding costs on a million rows, in CPU time: python -m benchmarks.guards"""

from functools import partial
from time import process_time
from timeit import repeat

import numpy as np
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

import hushstat as hs
from hushstat.analyst.text import table

ROWS, REPEATS = 1_000_000, 9


def milliseconds(work):
    return 1000 * min(repeat(work, timer=process_time, number=1, repeat=REPEATS))


def compare(name, plain, holdout, query, rival):
    """Time each strategy on all the rows; `fresh` has a guard of one round for each repeat."""
    noise, verdict = hs.Guard(holdout, 1000), hs.VerdictGuard(holdout, 1000)
    fresh = (hs.FreshGuard(holdout, [1]) for _ in range(REPEATS))
    times = {
        "noise": milliseconds(partial(noise.mean, query)),
        "fresh": 1000 * min(once(partial(guard.mean, query)) for guard in fresh),
        "verdict: check": milliseconds(partial(verdict.check, query, 0.01, 0.02)),
        "verdict: better (two queries)": milliseconds(partial(verdict.better, query, rival)),
    }
    base = milliseconds(plain)
    lines = [[way, f"{time:.2f}", f"{time / base:.2f}"] for way, time in times.items()]
    print(*table([name, "ms", "ratio"], [["unguarded", f"{base:.2f}", "1"], *lines]), "", sep="\n")


def once(work):
    start = process_time()
    work()
    return process_time() - start


def main():
    rng = np.random.default_rng(0)
    features = rng.standard_normal((ROWS, 20))
    labels = (features.sum(1) + rng.logistic(size=ROWS) > 0).astype(int)
    model, other = (LogisticRegression().fit(features[:n], labels[:n]) for n in (5000, 500))
    compare("Accuracy", partial(model.score, features, labels), (features, labels), model, other)
    x = rng.random(ROWS)
    compare("Mean of 0 or 1", lambda: (x > 0.5).mean(), x, lambda r: r > 0.5, lambda r: r > 0.6)
    compare("Mean of a column", x.mean, x, lambda rows: rows, lambda rows: rows)


if __name__ == "__main__":
    with threadpool_limits(1):  # idle BLAS threads spin, which would count as CPU time
        main()
