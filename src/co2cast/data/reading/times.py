"""A whole column or header row of times. Its cells settle for each other what one alone leaves open."""

from collections.abc import Sequence

from co2cast.data.reading.dates import read_dates, unread_frequency
from co2cast.data.reading.headers import JOINER
from co2cast.data.reading.periods import in_quarters
from co2cast.data.reading.vocabulary import Header
from co2cast.data.reading.years import WEEK_OR_HALF, Time, match_date, parse_period, parse_year, parse_year_and_period


def read_times(name: str, texts: Sequence[str], header: str = "") -> list[Time | None]:
    """None for a text that is no time. `2011-12` is December if another text can only be a month."""
    for text in texts:
        if WEEK_OR_HALF.fullmatch(text):
            raise unread_frequency(name, repr(text))
    years = {text: Time(year) for text in texts if (year := parse_year(text))}
    periods = {text: time for text in texts if (time := parse_year_and_period(text))}
    says_periods = Header.SHORTER_PERIOD.fits(header)
    times = years | read_dates(name, [text for text in years if match_date(text)], says_periods)
    if says_periods or periods.keys() - years.keys():
        times |= periods
    if Header.QUARTER.fits(header):
        times = {text: Time(time.year, in_quarters(time.period)) for text, time in times.items()}
    return [times.get(text) for text in texts]


def split_periods(names: Sequence[str]) -> list[tuple[str, str]]:
    """Column names such as `Jan` and `coal - Jan` as series and period. One alone is just a name."""
    parts = [name.rpartition(JOINER) for name in names]
    periods = [parse_period(last) for _, _, last in parts]
    if len(set(periods) - {None, ""}) < 2:
        return [(name, "") for name in names]
    return [
        (name, "") if period is None else (series, period)
        for name, (series, _, _), period in zip(names, parts, periods, strict=True)
    ]
