import pickle

import matplotlib.pyplot as plt
import numpy as np
import pytest
from scipy.stats import norm

import heap


def black_scholes_call(spot, strike=100, sigma=0.3, rate=0.05, maturity=1):
    deviation = sigma * np.sqrt(maturity)
    upper = (np.log(spot / strike) + rate * maturity) / deviation + deviation / 2
    return spot * norm.cdf(upper) - strike * np.exp(-rate * maturity) * norm.cdf(upper - deviation)


def slope(name, at, step=1e-4):
    ahead, behind = (black_scholes_call(**{"spot": 100, name: at + sign * step}) for sign in (1, -1))
    return (ahead - behind) / (2 * step)


def test_a_call_and_its_greeks_match_the_closed_form():
    call = heap.price(heap.Market([100], 0.3, 0.05), heap.Option(heap.basket_call(100), 1))
    assert call.price == pytest.approx(black_scholes_call(100), rel=1e-3)
    assert call.bracket == (call.price - call.error, call.price + call.error)
    assert call.delta == pytest.approx([slope("spot", 100)], rel=5e-3)
    assert call.vega == pytest.approx([slope("sigma", 0.3)], rel=5e-3)
    assert call.rho == pytest.approx(slope("rate", 0.05), rel=5e-3)
    assert call.theta == pytest.approx(-slope("maturity", 1), rel=1e-2)
    assert call.gamma[0, 0] == pytest.approx(slope("spot", 100.5) - slope("spot", 99.5), rel=2e-2)
    later = black_scholes_call(np.array([95, 110]), maturity=0.75)
    assert call.prices([95, 110], 0.25) == pytest.approx(later, rel=5e-3)
    assert call.greeks([95, 110], 0.25).price.value == pytest.approx(later, rel=1e-3)
    assert call.thetas(100) == pytest.approx(call.theta, rel=5e-2)
    with pytest.raises(heap.InputError, match="positive prices"):
        call.prices([0])
    with pytest.raises(heap.InputError, match="American"):
        call.is_exercised([100])


def test_a_european_price_needs_no_field_and_pickles_without_one():
    call = heap.price(heap.Market([100], 0.3, 0.05), heap.Option(heap.basket_call(100), 1), seed=3)
    copy = pickle.loads(pickle.dumps(call))
    assert copy.delta == call.delta
    assert not call.solution.has_field and not copy.solution.has_field
    assert copy.prices([95]) == pytest.approx(black_scholes_call(95), rel=5e-3)
    assert copy.solution.has_field
    assert copy.prices([95]) == call.prices([95])


def test_a_draft_field_gives_an_american_price_only_if_its_bracket_is_within_the_tolerance():
    market, put = heap.Market([36], 0.2, 0.06), heap.Option(heap.basket_put(40), 1, "american")
    tree = np.zeros(4002)
    up = np.exp(0.2 / np.sqrt(4000))
    chance = (np.exp(0.06 / 4000) - 1 / up) / (up - 1 / up)
    for step in range(4000, -1, -1):
        held = np.exp(-0.06 / 4000) * (chance * tree[1:] + (1 - chance) * tree[:-1])
        tree = np.maximum(held, 40 - 36 * up ** (2.0 * np.arange(step + 1) - step))
    loose = heap.price(market, put, tolerance=5e-3)
    assert not loose.solution.has_field
    assert abs(loose.price - tree[0]) <= loose.error <= 5e-3 * loose.price
    tight = loose.at(tolerance=1e-4, seconds=1)
    assert loose.solution.has_field
    assert tight.values == pytest.approx(tree[0], rel=5e-4)


def test_an_exchange_option_knows_its_correlation():
    def margrabe(correlation):
        return black_scholes_call(100, 95, np.sqrt(0.04 + 0.09 - 0.12 * correlation), 0)

    market = heap.Market([100, 95], [0.2, 0.3], 0.03, correlation=0.4)
    option = heap.price(market, heap.Option(lambda s: np.maximum(s[0] - s[1], 0), 1), accuracy="draft")
    assert option.price == pytest.approx(margrabe(0.4), rel=1e-2)
    assert option.correlation_sensitivity[0, 1] == pytest.approx(500 * (margrabe(0.401) - margrabe(0.399)), rel=5e-2)


def test_an_american_put_is_bracketed_and_exercised_below_its_boundary(american_put):
    lower, upper = american_put.bracket
    assert lower - 1e-3 <= 4.4867 <= upper + 1e-3 and upper - lower < 0.02
    assert american_put.is_exercised([30, 31.5, 34.5, 42]).tolist() == [True, True, False, False]  # it is near 32.9
    figure = american_put.plot(bars=False)
    assert figure.axes[1].get_title() == "Where obstacle binds"
    plt.close(figure)


def test_curves_and_coupons():
    market = heap.Market([100], heap.Curve([0.5, 1], [0.2, 0.4]), heap.Curve([0.5, 1], [0.02, 0.06]))
    note = heap.price(market, heap.Option(heap.max_call(100), 1, events=[heap.coupon([0.5], lambda t: 4 * t)]))
    assert note.price == pytest.approx(black_scholes_call(100, sigma=0.1**0.5, rate=0.04) + 2 * np.exp(-0.01), rel=1e-3)


def test_every_part_of_a_contract_reaches_the_file():
    events = [
        heap.autocall([0.5], lambda s: s.min() > 100, 103),
        heap.knock_out(np.array([0.25]), "max(x) > 150"),
        heap.cash_dividend(0.3, [1, 0]),
    ]
    market = heap.Market([100, 90], 0.2, 0.03, dividends=[0, 0.01])
    option = heap.Option(heap.digital(lambda s: s[0] > s[1]), 1, [0.5, 1], events, heap.Barrier(lower=50))
    terms = heap.pricing_problem(market, option).to_dict()["option"]
    assert terms["events"][0] == {"name": "autocall", "dates": [0.5], "when": "min(x) > 100", "amount": 103}
    assert terms["exercise"] == [0.5, 1] and terms["barrier"] == {"lower": 50, "rebate": 0}
    for name in [name for name in heap.__all__ if name.endswith(("_call", "_put"))]:
        problem = heap.pricing_problem(market, heap.Option(getattr(heap, name)(100), 1))
        assert problem.to_dict()["option"]["payoff"] == {"name": name, "strike": 100}
    with pytest.raises(heap.InputError, match="volatilit"):
        heap.pricing_problem(heap.Market([100, 90], 20, 0.03), option)
