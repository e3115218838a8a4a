import numpy as np
import pytest
import torch
from sklearn import metrics

from fairlib import FairLoss, InputError
from fairlib.stats.rates import PREDICTION_RATES

GROUP = torch.tensor([0, 0, 0, 0, 1, 1, 1, 1])
TARGET = torch.tensor([1.0, 1, 0, 0, 1, 1, 0, 0])
CHANCES = torch.tensor([0.9, 0.7, 0.4, 0.4, 0.5, 0.3, 0.1, 0.3])  # selection rates 0.6 and 0.3


def no_loss(input, target):
    return input.sum() * 0


def test_scores_on_decisions_agree_with_scikit_learn():
    truth, decided = np.random.default_rng(0).integers(0, 2, (2, 200))
    tpr, tnr = metrics.recall_score(truth, decided), metrics.recall_score(truth, decided, pos_label=0)
    expected = {"tpr": tpr, "fnr": 1 - tpr, "tnr": tnr, "fpr": 1 - tnr, "selection_rate": decided.mean()}
    expected |= {"accuracy": metrics.accuracy_score(truth, decided), "ppv": metrics.precision_score(truth, decided)}
    expected["npv"] = metrics.precision_score(truth, decided, pos_label=0)
    for name in PREDICTION_RATES:
        score = FairLoss.get_fairness_score(name)
        assert score(torch.tensor(decided), torch.tensor(truth)).item() == pytest.approx(expected[name])
        logits = torch.tensor(decided - 0.5)
        assert score(logits, torch.tensor(truth), from_logits=True).item() == pytest.approx(expected[name])


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, 3), ({"lam": 0.5}, 1.5), ({"lam": 0}, 0), ({"weights": [2, 1]}, 5), ({"penalty": "gap"}, 0.3)],
)
def test_the_formula(options, expected):
    criterion = FairLoss(no_loss, [0, 1], "selection_rate", **options)
    assert criterion(GROUP, CHANCES[:, None], TARGET).item() == pytest.approx(expected)


@pytest.mark.parametrize("score", [*PREDICTION_RATES, lambda input, target: input.square().mean()])
def test_the_gradient_matches_finite_differences(score):
    criterion = FairLoss(no_loss, [0, 1], score).double()
    chances = (CHANCES + torch.linspace(0, 0.05, 8) ** 1.1).double().requires_grad_()
    assert torch.autograd.gradcheck(lambda input: criterion(GROUP, input, TARGET), chances)
    assert torch.autograd.grad(criterion(GROUP, chances, TARGET), chances)[0].abs().sum() > 0


def test_logits_count_as_decisions_and_have_a_gradient():
    logits = torch.tensor([2.0, 1, 1, -1, 1, -1, -2, -1], requires_grad=True)
    loss = FairLoss(no_loss, [0, 1], "selection_rate", penalty="gap", from_logits=True)(GROUP, logits, TARGET)
    loss.backward()
    assert loss.item() == 0.5
    assert (logits.grad[:4] > 0).all() and (logits.grad[4:] < 0).all()


def test_accuracy_serves_whole_number_targets():
    assert FairLoss.accuracy(torch.tensor([3.0, 1.5, 0]), torch.tensor([3, 2, 4])).item() == 0.5


def test_a_group_with_no_denominator_is_skipped():
    chances = CHANCES.clone().requires_grad_()
    loss = FairLoss(no_loss, [0, 1, 2], "tpr")(GROUP, chances, TARGET * (GROUP == 0))
    loss.backward()
    assert loss.item() == 1
    assert chances.grad.isfinite().all()


def test_always_wrong_is_finite_and_never_beats_always_right():
    criterion = FairLoss(torch.nn.MSELoss(), [0, 1], "accuracy", lam=100)
    wrong = (1 - TARGET).requires_grad_()
    loss = criterion(GROUP, wrong, TARGET)
    loss.backward()
    assert loss > criterion(GROUP, TARGET, TARGET)
    assert wrong.grad.isfinite().all()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: FairLoss(no_loss, [0], "tpr")(GROUP, CHANCES, TARGET), "not in unique_attr"),
        (lambda: FairLoss(no_loss, [0, 1], "tpr")(GROUP[:3], CHANCES, TARGET), "shapes"),
        (lambda: FairLoss(no_loss, [0, 1], "tpr")(GROUP, CHANCES * 5, TARGET), "from_logits"),
        (lambda: FairLoss(no_loss, [0, 1], "recall"), "no fairness score"),
        (lambda: FairLoss(no_loss, [0, 1], "tpr", lam=-1), "lam"),
        (lambda: FairLoss(no_loss, [0, 1], "tpr", weights=[1]), "weights"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_groups_that_are_no_numbers_and_negative_scores_in_a_ratio_are_errors():
    rows = torch.tensor([0.1, 0.9])
    with pytest.raises(InputError, match="Number the groups"):
        FairLoss(torch.nn.MSELoss(), ["F", "M"], "tpr")
    with pytest.raises(InputError, match="ratio needs 0 or more"):
        FairLoss(torch.nn.MSELoss(), [0, 1], lambda input, _: -input.mean())(torch.tensor([0, 1]), rows, rows)
    criterion = FairLoss(torch.nn.MSELoss(), [0, 1], lambda input, _: -input.mean(), penalty="gap")
    assert criterion(np.array([0, 1]), rows, rows).item() == pytest.approx(0.8)


def squared(input, target):
    return (input - target).square()


@pytest.mark.parametrize("score", [*PREDICTION_RATES, "equalized_odds", lambda input, target: input.mean()])
def test_many_lambdas_are_the_sum_of_each_alone(score):
    columns, lambdas = torch.stack([CHANCES, CHANCES.flip(0), CHANCES**2], dim=1), [0, 0.5, 2]
    alone = [
        FairLoss(torch.nn.MSELoss(), [0, 1], score, lam)(GROUP, column, TARGET)
        for lam, column in zip(lambdas, columns.T, strict=True)
    ]
    together = FairLoss(squared, [0, 1], score, lambdas)(GROUP, columns, TARGET)
    assert together.item() == pytest.approx(sum(alone).item())


@pytest.mark.parametrize("score", PREDICTION_RATES)
def test_row_weights_are_repeated_rows(score):
    times = torch.tensor([1, 3, 0, 2, 1, 1, 4, 2])
    repeated = (rows.repeat_interleave(times) for rows in (GROUP, CHANCES, TARGET))
    expected = FairLoss(torch.nn.MSELoss(), [0, 1], score, shrinkage=3)(*repeated)
    weighted = FairLoss(squared, [0, 1], score, shrinkage=3)(GROUP, CHANCES, TARGET, row_weights=times)
    assert weighted.item() == pytest.approx(expected.item())
    with pytest.raises(InputError, match="reduction"):
        FairLoss(torch.nn.MSELoss(), [0, 1], score)(GROUP, CHANCES, TARGET, row_weights=times)


def test_shrinkage_of_a_groups_own_size_halves_the_gap_and_equalized_odds_adds_two():
    def penalty(score, **options):
        return FairLoss(no_loss, [0, 1], score, penalty="gap", **options).parts(GROUP, CHANCES, TARGET).penalty.item()

    assert penalty("selection_rate", shrinkage=4) == pytest.approx(0.15)
    assert penalty("equalized_odds") == pytest.approx((0.8 - 0.4) + (0.4 - 0.2))
