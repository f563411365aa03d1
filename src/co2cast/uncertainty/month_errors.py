"""Open years from their months: the estimate, how far off such estimates have been, and what drivers add."""

from dataclasses import dataclass, replace

import numpy as np

from co2cast.base_path.months import model
from co2cast.base_path.months.shares import years_with_months
from co2cast.data.dataset import Dataset
from co2cast.data.reading.periods import MONTHS
from co2cast.data.rows import Rows
from co2cast.forecasters.change import history
from co2cast.forecasters.limits import ended
from co2cast.forecasters.sums import from_the_top
from co2cast.models.base import State
from co2cast.uncertainty.bands import Spread
from co2cast.uncertainty.calibration import conformal_quantile, of_the_rule
from co2cast.uncertainty.errors import HALF_LIFE, MODES, ORIGINS, error_between, error_scale

ERRORS_IN_A_CLASS = 50  # the fewest, of regions whose indicators measure a like share of the total
NARROWEST_CLASS = 0.2  # of the total: shares that differ by less than this are alike
POOLED_YEARS = 4  # in a region's own record, the errors of all regions count as so many years
FEWEST_SHARED_YEARS = 5  # that show how the errors of regions go together


@dataclass(frozen=True)
class Estimate:
    """From months alone. Arrays are (rows, series), and NaN where they say nothing."""

    value: np.ndarray
    width: np.ndarray  # the size of the 90 % error
    over_regions: np.ndarray  # (rows,): the correlation of that error between regions
    loadings: np.ndarray  # (rows, past years): the region's errors in past nowcasts with as many months


@dataclass(frozen=True)
class YearTest:
    """One past year of the regions whose months are all known, nowcast with 0 to 12 of those months."""

    region: np.ndarray
    known: np.ndarray  # (regions, 13): the share of the year that was known
    measured: np.ndarray  # (regions,): the share of the total that the indicators stand for
    predicted: np.ndarray  # (regions, 13, series)
    errors: np.ndarray  # the same, in units of `error_scale`
    scale: np.ndarray  # (regions,): that unit, for the total, as an amount of emissions
    actual: np.ndarray  # (regions, 1, series)
    last: np.ndarray  # the same, for the year before


def learn_months(view: Dataset) -> State:
    """The regressions, with the size of their out-of-sample errors after each number of months.

    known    (13,): the share of a year that 0 to 12 months make up
    measured (classes,): shares of the total that a region's indicators may stand for
    widths   (classes, 13, series): the 90 % size of an error with those, in units of `error_scale`
    own_record     (regions, series): each region's errors, as a multiple of those of regions like it
    over_regions   (13,): the correlation between two regions' errors in one year; NaN if too few show it
    loadings       (regions, 13, past years): each region's errors in the total, whose squares sum to less than 1
    errors   how many years of regions those come from
    wape     (13, series): the error in per cent, with every region counting the same
    wape_of_last   (series,): the same for repeating the last value
    """
    years = np.unique(years_with_months(view)[1])[1:][-ORIGINS:]
    tests = [_no_test(view), *(view.as_of(year).once(_test_of_last_year) for year in years)]
    errors = np.concatenate([test.errors for test in tests])
    known = np.concatenate([np.linspace(0, 1, MONTHS + 1)[None], *(test.known for test in tests)])
    weights = (0.5 ** ((view.last_year - years) / HALF_LIFE)).repeat([len(test.errors) for test in tests[1:]])
    measured = np.concatenate([test.measured for test in tests])
    shares, widths = _widths_by_class(measured, errors, weights)
    expected = np.tensordot(_interpolation_weights(measured, shares), widths, 1)
    relative_errors = errors / np.where(expected > 0, expected, np.nan)
    tame_errors = relative_errors.clip(-1, 1)  # so that a few breaks decide nothing
    region = np.concatenate([test.region for test in tests])

    actual = np.concatenate([test.actual for test in tests])
    return view.once(model.fit) | {
        "errors_of_rule": errors_of_rule(view),
        "known": known.mean(axis=0),
        "measured": shares,
        "widths": widths,
        "own_record": _own_record(view, region, relative_errors),
        "over_regions": _over_regions(tests, (tame_errors * expected)[..., 0]),
        "loadings": _loadings(view, tests, tame_errors[..., 0]),
        "errors": np.array(len(errors)),
        "wape": _wape(np.concatenate([test.predicted for test in tests]), actual),
        "wape_of_last": _wape(np.concatenate([test.last for test in tests]), actual)[0],
    }


def errors_of_rule(view: Dataset) -> State:
    """They weigh the drivers against the months, so that a nowcast is the same with bands and without."""
    return {mode: {"quantiles": of_the_rule(view, mode)["quantiles"]} for mode in MODES}


def estimate(view: Dataset, state: State, rows: Rows) -> Estimate:
    """Each open year's change is added to the last, and their errors add up as those of years ahead do."""
    start = view.start(rows)
    power = 1 / view.constants.projected_widening
    value = view.emissions[start]
    width = np.zeros(value.shape)
    over_regions = np.full(len(rows), np.nan)
    loadings = np.zeros((len(rows), state["loadings"].shape[-1]))
    heard = np.zeros(len(rows), bool)
    for at, step in model.open_steps(view, state, rows):
        value[at] += step.moved
        by_class = _interpolation_weights(step.measured, state["measured"])
        by_months = _interpolation_weights(step.known, state["known"])
        width[at] += np.einsum("rc,rm,cms->rs", by_class, by_months, state["widths"]) ** power
        over_regions[at] = by_months @ state["over_regions"]
        loadings[at] = np.einsum("rm,rmy->ry", by_months, state["loadings"][step.region])
        heard[at] |= step.known > 0
    # A series that was last known in another year than the total has nothing to add these changes to.
    told = heard[:, None] & (start[1] == start[1][:, :1]) & (rows.year <= view.years[-1])[:, None]
    width = width ** (1 / power) * state["own_record"][rows.region] * error_scale(view, rows, "projected")
    return Estimate(np.where(told, value, np.nan), np.where(told, width, np.nan), over_regions, loadings)


def with_months(yearly: Spread, state: State) -> Spread:
    """The months' estimate and the yearly model's, each weighted by the precision that it adds to knowing nothing.

    Both may rest on the same fuel statistics, so the band is the narrower of the two, and no narrower than that.
    """
    view = yearly.view
    rows = yearly.rows
    months = estimate(view, state, rows)
    told = np.isfinite(months.value)
    by_rule = replace(yearly, calibration=state["errors_of_rule"])
    of_nothing = _precision(replace(by_rule, unknown=np.ones_like(yearly.unknown)).width)
    of_drivers, of_months = ((_precision(width) - of_nothing).clip(0) for width in (by_rule.width, months.width))
    share = np.divide(of_drivers, of_drivers + of_months, out=np.zeros(told.shape), where=told & (of_drivers > 0))
    central = np.where(
        told & ~ended(view, rows), months.value + share * (yearly.central - months.value), yearly.central
    )
    heard = told.any(axis=1)
    width = np.fmin(months.width, yearly.width) if yearly.calibration else months.width
    return replace(
        yearly,
        central=np.where(heard[:, None], from_the_top(central, view, rows), yearly.central),
        nowcast_years=np.where(heard, view.horizons(rows)[:, 0], 0),
        nowcast_width=np.where(heard[:, None], width, 0.0),
        nowcast_over_regions=np.where(heard, months.over_regions, np.nan),
        nowcast_loadings=np.where(heard[:, None], months.loadings, 0.0),
    )


def _test_of_last_year(view: Dataset) -> YearTest:
    """The view's last year, by what was learned before it."""
    region, year = years_with_months(view)
    region = region[(year == view.last_year) & view.known[region, view.position(year - 1), 0]]
    rows = view.rows(region, np.full(len(region), view.last_year))
    before = view.as_of(view.last_year - 1)
    step = model.MonthStep.of(view, before.once(model.fit), region, rows.origin, rows.year)
    last = step.past(view.emissions)
    soft = step.past(history.soft(view))
    actual = view.actual(rows)
    cuts = [step.through(month) for month in range(MONTHS + 1)]
    known = np.stack([cut.known for cut in cuts], axis=1)
    predicted = np.stack([last + cut.moved for cut in cuts], axis=1)

    last = last[:, None]
    actual = actual[:, None]
    scale = error_scale(view, rows, "projected")
    errors = error_between(predicted, actual, soft[:, None]) / scale[:, None]
    errors = np.where((last == 0) & (actual == 0), np.nan, errors)
    whole = step.known > model.WHOLE
    fields = (region, known, step.measured, predicted, errors, (scale * step.size)[:, 0], actual, last)
    return YearTest(*(values[whole] for values in fields))


def _no_test(view: Dataset) -> YearTest:
    by_month = np.empty((0, MONTHS + 1, len(view.series)))
    by_year = by_month[:, :1]
    by_region = np.empty(0)
    return YearTest(by_region.astype(int), by_month[..., 0], by_region, by_month, by_month, by_region, by_year, by_year)


def _widths_by_class(measured: np.ndarray, errors: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rising shares of the total that indicators measure, and the widths (shares, 13, series) that go with them.

    Below the least share that was tested, the widths approach those of knowing no month.
    """
    if not len(measured):
        return np.zeros(1), _widths(errors, weights)[None]
    low, high = np.quantile(measured, [0.1, 0.9])
    count = max(1, min(len(measured) // ERRORS_IN_A_CLASS, int((high - low) / NARROWEST_CLASS) + 1))
    classes = np.array_split(np.argsort(measured, kind="stable"), count)
    shares = [np.median(measured[members]) for members in classes]
    widths = [_widths(errors[members], weights[members]) for members in classes]
    without_months = np.broadcast_to(widths[0][0], widths[0].shape)
    return np.array([0.0, measured.min(), *shares]), np.stack([without_months, widths[0], *widths])


def _widths(errors: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return _falling(np.apply_along_axis(_quantile, 0, errors, weights))


def _own_record(view: Dataset, region: np.ndarray, relative_errors: np.ndarray) -> np.ndarray:
    """(regions, series): some regions' months are far better statistics than others', year after year."""
    sizes = np.ma.masked_invalid(np.abs(relative_errors[:, 1:]).clip(max=2)).mean(axis=1)
    multiples = sizes / sizes.mean(axis=0) if len(region) else sizes
    of_region = region == np.arange(len(view.regions))[:, None]
    summed = of_region @ multiples.filled(0)
    years = of_region @ (~np.ma.getmaskarray(multiples)).astype(float)
    return (summed + POOLED_YEARS) / (years + POOLED_YEARS)


def _over_regions(tests: list[YearTest], errors: np.ndarray) -> np.ndarray:
    """(13,): how far regions' errors have gone together, from 0 if they cancelled to 1 if all had one sign.

    `errors` (rows of all tests, 13) are the totals'. They count as amounts, as they do in a sum.
    """
    counts = [len(test.region) for test in tests]
    if np.count_nonzero(np.array(counts) > 1) < FEWEST_SHARED_YEARS:
        return np.full(MONTHS + 1, np.nan)
    amounts = np.concatenate([test.scale for test in tests])[:, None] * np.nan_to_num(errors)
    seen = np.zeros(MONTHS + 1)
    if_all_alike = np.zeros(MONTHS + 1)
    for of_year in np.split(amounts, np.cumsum(counts)[:-1]):
        seen += _sum_over_pairs(of_year)
        if_all_alike += _sum_over_pairs(np.abs(of_year))
    return (seen / np.maximum(if_all_alike, 1e-300)).clip(0, 1)


def _loadings(view: Dataset, tests: list[YearTest], errors: np.ndarray) -> np.ndarray:
    """(regions, 13, tests): the product of two regions' is the correlation of their errors, shrunk if years are few."""
    region = np.concatenate([test.region for test in tests])
    number = np.arange(len(tests)).repeat([len(test.region) for test in tests])
    by_year = np.zeros((len(view.regions), MONTHS + 1, len(tests)))
    by_year[region, :, number] = np.nan_to_num(errors)
    squares = (by_year**2).sum(axis=-1, keepdims=True)
    years = np.bincount(region, minlength=len(view.regions))[:, None, None]
    return by_year * np.sqrt(years / (years + POOLED_YEARS) / np.maximum(squares, 1e-300))


def _sum_over_pairs(values: np.ndarray) -> np.ndarray:
    """The sum of the products of every two different rows."""
    return values.sum(axis=0) ** 2 - (values**2).sum(axis=0)


def _interpolation_weights(values: np.ndarray, knots: np.ndarray) -> np.ndarray:
    """(values, knots): the weight of each knot in a straight-line interpolation."""
    return np.stack([np.interp(values, knots, one_knot) for one_knot in np.eye(len(knots))], axis=1)


def _wape(predicted: np.ndarray, actual: np.ndarray) -> np.ndarray:
    """Over the first axis. Each value counts as a share of its region's total."""
    total = np.ma.masked_equal(np.abs(actual[..., :1]), 0)
    errors = np.ma.masked_invalid(np.abs(predicted - actual) / total)
    sizes = np.abs(actual) / total * ~np.ma.getmaskarray(errors)
    sizes = np.ma.masked_invalid(sizes)
    return np.ma.filled(100 * errors.sum(axis=0) / sizes.sum(axis=0), np.nan)


def _quantile(errors: np.ndarray, weights: np.ndarray) -> float:
    known = np.isfinite(errors)
    return conformal_quantile(np.abs(errors[known]), weights[known])


def _falling(widths: np.ndarray) -> np.ndarray:
    """The nearest widths that no further month widens."""
    from scipy.optimize import isotonic_regression

    return np.stack([isotonic_regression(each, increasing=False).x for each in widths.T], axis=1)


def _precision(width: np.ndarray) -> np.ndarray:
    return 1 / np.maximum(width, 1e-9) ** 2
