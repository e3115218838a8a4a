"""The threshold curve and further models beside one `group_rates`, on a million rows, loading included."""

import numpy as np

import fairlib
from benchmarks.common import HIRING, hiring, print_row, race

OTHERS = {"second": 55.0, "third": 55.0, "fourth": 55.0}

if __name__ == "__main__":
    frame, rng = hiring(1_000_000), np.random.default_rng(0)
    frame = frame.assign(**{name: frame["screening_score"] + rng.normal(0, 5, len(frame)) for name in OTHERS})
    print_row("Score", "Job", "Time", "group_rates", "Times as long", "Goal", header=True)
    for score in ("screening_score", "second"):

        def load(score: str = score) -> fairlib.Dataset:
            return fairlib.load(frame, **HIRING | {"prediction": score})

        jobs = {
            "Threshold curve": (lambda: fairlib.threshold_curve(load()), 1, 3),
            "One further model": (lambda: fairlib.compare_models(load(), {"third": 55}), 1, 2),
            "Each of three further models": (lambda: fairlib.compare_models(load(), OTHERS), len(OTHERS), 2),
        }
        for name, (job, shared_by, goal) in jobs.items():
            time, usual, *_ = race(job, lambda: fairlib.group_rates(load()), 3)
            ratio = time / shared_by / usual
            verdict = f"under {goal}×, {'met' if ratio < goal else 'missed'}"
            print_row(score, name, f"{time / shared_by:.3f} s", f"{usual:.3f} s", f"{ratio:.1f}×", verdict)
