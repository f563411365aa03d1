"""Goals that nobody can mean: a cut with a minus sign or as a fraction, an absurd year, an amount in another unit."""

from collections.abc import Mapping

import pandas as pd

from co2cast.data.policy_target import PolicyTarget
from co2cast.data.reading.years import FIRST_YEAR, LAST_YEAR
from co2cast.errors import UserError, listing

DEEPEST_CUT = 200  # per cent: removing as much as the base year emitted
STEEPEST_RISE = 2_000  # per cent
# Units lie a factor of 1,000 apart. A yearly amount outside these bounds is nearer to the series in another one.
MOST_OF_RECORD = 20.0
LEAST_OF_LATEST = 0.0015


def require_meaningful(target: PolicyTarget) -> None:
    """What can be told without the table."""
    _require_years(target)
    if target.cut is not None:
        _require_cut(target.cut, target.base_year)
    if target.rise is not None:
        _require_rise(target.rise, target.base_year)


def require_same_unit(target: PolicyTarget, histories: Mapping[str, pd.Series], unit: str) -> None:
    """Each amount must suit some place that the target binds. `histories` has what it limits in each of them."""
    if target.budget is not None:
        amounts = {f"budget: {target.budget:,.10g}": target.budget / len(target.counted_years)}
    elif target.value is not None:
        amounts = {f"value: {target.value:,.10g}": target.value}
    else:
        amounts = {f"The ceiling of {each:,.10g} in {year}": each for year, each in (target.ceilings or {}).items()}
    for written, yearly_amount in amounts.items():
        _require_suited(target, written, yearly_amount, histories, unit)


def _require_suited(
    target: PolicyTarget, written: str, yearly_amount: float, histories: Mapping[str, pd.Series], unit: str
) -> None:
    emitting = {place: history for place, history in histories.items() if history.any()}
    if not emitting or any(_suits(yearly_amount, history) for history in emitting.values()):
        return
    place = max(emitting, key=lambda name: emitting[name].abs().max())
    history = emitting[place]
    latest = f"{history.iloc[-1]:,.6g} {unit}".strip()
    remedies = [f"Write it in the table's unit{f', {unit}' if unit else ''}.", "For none at all, write 0."]
    if target.region is None:
        remedies.append(f"If it is not meant for {listing(emitting, 3)}, name its region.")
    raise UserError(
        f"{written} seems to be in another unit, since {target.measure} of {place} was {latest} in "
        f"{history.index[-1]}. {' '.join(remedies)}"
    )


def _suits(yearly_amount: float, history: pd.Series) -> bool:
    record = history.abs().max()
    latest = abs(history.iloc[-1])
    return yearly_amount == 0 or LEAST_OF_LATEST * latest <= abs(yearly_amount) <= MOST_OF_RECORD * record


def _require_years(target: PolicyTarget) -> None:
    years = [(key, getattr(target, key)) for key in ("peak_by", "base_year", "from_year")]
    years += [("ceilings", year) for year in target.ceilings or ()]
    for key, year in (*years, ("year", target.year)):
        if year is not None and not FIRST_YEAR <= year <= LAST_YEAR:
            raise UserError(f"{key}: {year} is not a year from {FIRST_YEAR} to {LAST_YEAR}. Write its four digits.")
    if target.base_year == target.year:
        raise UserError(f"base_year and year are both {target.year}. The base year is the past one to compare with.")


def _require_cut(cut: float, base_year: int | None) -> None:
    if cut < 0:
        meant = _as_per_cent(-cut)
        raise UserError(
            f"cut: {cut:g} is negative. For {meant:g} % below {base_year}, write cut: {meant:g}. "
            f"For a cap {meant:g} % above {base_year}, write rise: {meant:g} instead."
        )
    if 0 < cut <= 1:
        raise _fraction("cut", cut, f"below {base_year}")
    if cut > DEEPEST_CUT:
        raise UserError(
            f"cut: {cut:g} is more than {DEEPEST_CUT} %. A cut is in per cent, as in cut: 55. "
            "Write an amount as value: instead, without a base_year."
        )


def _require_rise(rise: float, base_year: int | None) -> None:
    if rise < 0:
        meant = _as_per_cent(-rise)
        raise UserError(f"rise: {rise:g} is negative. For {meant:g} % below {base_year}, write cut: {meant:g} instead.")
    if 0 < rise < 1:
        raise _fraction("rise", rise, f"above {base_year}")
    if rise > STEEPEST_RISE:
        raise UserError(
            f"rise: {rise:g} is more than {STEEPEST_RISE:,} %. A rise is in per cent, as in rise: 10. "
            "Write an amount as value: instead, without a base_year."
        )


def _fraction(key: str, written: float, relation: str) -> UserError:
    meant = _as_per_cent(written)
    return UserError(
        f"{key}: {written:g} looks like a fraction, but it is in per cent. For {meant:g} % {relation}, write "
        f"{key}: {meant:g}. If {written:g} % is meant, write the goal itself as value: instead."
    )


def _as_per_cent(number: float) -> float:
    return 100 * number if number <= 1 else number
