"""The futures around a central prediction. Bands at any level, and sample paths, are drawn by one rule."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from co2cast.data.dataset import Dataset
from co2cast.data.long_tables import long_columns
from co2cast.data.rows import Rows
from co2cast.forecasters.change import history
from co2cast.forecasters.change.scale import changed
from co2cast.forecasters.limits import can_be_negative, ended, floor, published
from co2cast.forecasters.reach import fuel_matrix
from co2cast.forecasters.sums import added_up, follows_its_parts, shared_out, with_stated
from co2cast.models.base import State
from co2cast.uncertainty.calibration import LEVEL, even_draws, over_years, widening
from co2cast.uncertainty.errors import Mode, error_scale, with_error

CELLS_AT_ONCE = 400_000


@dataclass(frozen=True)
class Spread:
    """Arrays are (rows, series). `calibration` has an entry for each mode in use."""

    view: Dataset
    rows: Rows
    central: np.ndarray
    unknown: np.ndarray  # how much of what drivers could tell of a series is not known: from 0 to 1
    calibration: State
    stated: np.ndarray  # the parts whose path a scenario makes certain; else NaN
    nowcast_years: np.ndarray  # (rows,): how many of the years up to the row's are nowcast from their months
    nowcast_width: np.ndarray  # the size of the 90 % error in the last of those
    nowcast_over_regions: np.ndarray  # (rows,): the correlation of that error between regions; NaN if it is not known
    nowcast_loadings: np.ndarray  # (rows, past years): beyond that, the region's own errors in past nowcasts
    eras: np.ndarray  # (rows, series, 2): the change from the central path without any transition, and with only it
    free: "Spread | None" = None  # the spread that a scenario has moved

    @classmethod
    def of(cls, view: Dataset, rows: Rows, central: np.ndarray, unknown: np.ndarray, calibration: State) -> "Spread":
        return cls(
            view,
            rows,
            central,
            unknown,
            calibration,
            stated=np.full(central.shape, np.nan),
            nowcast_years=np.zeros(len(rows), int),
            nowcast_width=np.zeros(central.shape),
            nowcast_over_regions=np.full(len(rows), np.nan),
            nowcast_loadings=np.zeros((len(rows), 0)),
            eras=np.zeros((*central.shape, 2)),
        )

    def moved_to(self, rows: Rows, central: np.ndarray) -> "Spread":
        """A scenario's futures. Each is this spread's own, with every series moved in proportion to `central`."""
        return replace(self, rows=rows, central=central, free=self)

    def stating(self, stated: np.ndarray) -> "Spread":
        """Futures in which the `stated` parts are certain. The others keep theirs, and the totals are summed again."""
        if np.isnan(stated).all():
            return self
        return replace(self, central=with_stated(self.central, stated, self.view, self.rows), stated=stated, free=self)

    def only(self, chosen: np.ndarray | slice) -> "Spread":
        of_nowcast = ("nowcast_years", "nowcast_width", "nowcast_over_regions", "nowcast_loadings")
        by_row = ("rows", "central", "unknown", "stated", "eras", *of_nowcast)
        free = self.free.only(chosen) if self.free else None
        return replace(self, free=free, **{name: getattr(self, name)[chosen] for name in by_row})

    def band(self, level: float = LEVEL) -> tuple[np.ndarray, np.ndarray]:
        """The quantiles of the futures. Each row's depends on no other row."""
        from scipy.special import ndtri

        if not self.calibration or not len(self.rows):
            return np.full_like(self.central, np.nan), np.full_like(self.central, np.nan)
        edges = np.array([(1 - level) / 2, (1 + level) / 2])
        normal = np.broadcast_to(ndtri(edges)[:, None, None], (2, 1, self.central.shape[1]))
        lower, upper = self._erring(normal, era=np.zeros(2))
        if self._is_drawn.any():
            self._draw_bounds(lower, upper, edges)
        return np.minimum(lower, self.central), np.maximum(upper, self.central)

    def columns(self, shown: list[int]) -> dict[str, np.ndarray]:
        """region, target, year, predicted, lower, upper: each row, for each of these series in turn."""
        values = dict(zip(("predicted", "lower", "upper"), (self.central, *self.band()), strict=True))
        return long_columns(self.view, self.rows, "target", self.view.series, shown, values)

    def paths(self, count: int, seed: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """For each region, the numbers of its rows and its paths (paths, those rows, series).

        Each path has one era, in all regions and years. Normal draws tie its errors together over years, series and
        regions, as past errors were. A region's paths do not depend on which other regions or later years are asked
        for. They come in mirrored pairs, so that none is biased.
        """
        if self.free:
            for here, futures in self.free.paths(count, seed):
                yield here, self.only(here)._from_free(self.free.only(here), futures)
            return
        view = self.view
        ties = self.calibration[self._modes[-1]]
        step = self.rows.year - view.last_total_years[self.rows.region] - 1
        shape = (step.max() + 1, (count + 1) // 2, len(view.series))
        tie_years = np.linalg.cholesky(over_years(shape[0], float(ties["over_years"])))
        tie_series = _root(ties["over_series"])
        shared = np.random.default_rng([seed, 0]).standard_normal(shape)
        past_years = self.nowcast_loadings.shape[1]
        of_past_years = np.random.default_rng([seed, 0, 2]).standard_normal((past_years, *shape[1:]))
        era = _mirrored(np.random.default_rng([seed, 0, 1]).uniform(-1, 1, shape[1]))[:count]
        for region in np.unique(self.rows.region):
            here = np.flatnonzero(self.rows.region == region)
            own = np.random.default_rng([seed, 1 + region]).standard_normal(shape)
            spread = self.only(here)
            common = spread._over_regions(float(ties["over_regions"]))[:, None]
            by_year = tie_years[step[here]]
            normal = np.tensordot(np.sqrt(common) * by_year, shared, 1)
            normal += np.tensordot(np.sqrt(1 - common) * by_year, own, 1)
            # Each path also mixes past years' errors, so regions whose nowcasts erred together do so again.
            loadings = spread.nowcast_loadings * spread._from_nowcast[:, None]
            normal *= np.sqrt(1 - (loadings**2).sum(axis=1))[:, None, None]
            normal += np.tensordot(loadings, of_past_years, 1)
            normal = normal @ tie_series.T
            yield here, spread._futures(_mirrored(normal.swapaxes(0, 1))[:count], era)

    def _over_regions(self, of_forecasts: float) -> np.ndarray:
        """(rows,): how much of a row's variance all regions share.

        Months have already shown most of a worldwide shock, so nowcasts share less of their errors than forecasts do.
        """
        gap = np.nan_to_num(self.nowcast_over_regions - of_forecasts)
        return of_forecasts + gap * self._from_nowcast**2

    @cached_property
    def _from_nowcast(self) -> np.ndarray:
        """(rows,): the size of the nowcast's error in the total, over that of its whole error."""
        width = self.width[:, 0]
        return np.divide(self.nowcast_width[:, 0], width, out=np.zeros(len(width)), where=width > 0).clip(max=1)

    def _evenly_drawn(self, edges: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The numbers of some rows at a time, with their futures from draws that are evenly spread."""
        from scipy.special import ndtri

        even = self.calibration[self._modes[0]]["draws"]
        needed = 6 / edges[0]
        if len(even) < needed:
            even = even_draws(len(self.view.series), needed)
        # Sobol points stay evenly spread when their own order is one more dimension.
        era = (2 * np.arange(len(even)) + 1) / len(even) - 1
        size = max(1, CELLS_AT_ONCE // even.size)
        for mode, of_mode in (("projected", self.unknown[:, 0] > 0), ("known", self.unknown[:, 0] == 0)):
            at = np.flatnonzero(of_mode)
            if not len(at):
                continue
            ranks = (even @ _root(self.calibration[mode]["over_series"]).T).argsort(axis=0).argsort(axis=0)
            normal = ndtri((ranks + 0.5) / len(ranks))[:, None]
            for start in range(0, len(at), size):
                here = at[start : start + size]
                yield here, self.only(here)._futures(normal, era)

    def _from_free(self, free: "Spread", futures: np.ndarray) -> np.ndarray:
        """(draws, rows, series), from the `futures` of the free spread.

        So a scenario that lowers a series lowers it on every path, and no cut can lower the odds of a ceiling.
        """
        if np.isfinite(self.stated).any():
            return with_stated(futures, self.stated, self.view, self.rows)
        is_signed = can_be_negative(self.view, self.rows)
        luck = np.divide(futures, free.central, out=np.ones(futures.shape), where=free.central > 0)
        # A series that the base path does not have is as lucky as the total.
        luck = np.where(free.central > 0, luck, luck[..., :1].clip(0))
        moved = np.where(is_signed, futures + self.central - free.central, self.central * luck)
        return added_up(moved, self.view, self.rows)

    def _draw_bounds(self, lower: np.ndarray, upper: np.ndarray, edges: np.ndarray) -> None:
        """Put in the bounds that only drawn futures show."""
        for here, futures in self._evenly_drawn(edges):
            low, high = np.quantile(futures, edges, axis=0, method="hazen")
            lower[here] = np.where(self._is_drawn[here], low, lower[here])
            upper[here] = np.where(self._is_drawn[here], high, upper[here])
        parts = self.view.parts
        is_gross = ~(lower[:, parts] < 0).any(axis=1, keepdims=True)
        upper[:, parts] = np.where(is_gross & (upper[:, parts] > upper[:, :1]), upper[:, :1], upper[:, parts])

    @cached_property
    def _is_drawn(self) -> np.ndarray:
        """(rows, series): where a future depends on more than its own error, through a sum, the era or a scenario."""
        if self.free:
            return np.ones(self.central.shape, bool)
        is_summed = np.zeros(self.central.shape, bool)
        for rule in self.view.sums:
            is_summed[:, [rule.total, *rule.terms]] = True
        is_summed[:, 0] = self._from_parts > 0
        return is_summed | self._open_eras.any(axis=-1)

    def _futures(self, normal: np.ndarray, era: np.ndarray) -> np.ndarray:
        """(draws, rows, series), from standard normals and eras. The parts share the gap to the total by their
        variance, above all those whose drivers are unknown."""
        if self.free:
            return self._from_free(self.free, self.free._futures(normal, era))
        view = self.view
        values = self._erring(normal, era)
        if not view.sums:
            return values
        if view.parts:
            values[..., 0] += self._from_parts * (np.nansum(values[..., view.parts], axis=-1) - values[..., 0])
        variance = np.abs(values) * np.abs(self.central) * self.width**2 * (0.1 + self.unknown**2)
        least, most = (np.where(self.width > 0, limit, self.central) for limit in self._limits)
        kept = np.zeros(self.central.shape, bool)
        kept[:, [rule.total for rule in view.sums if rule.is_under_target]] = True
        return shared_out(values, view, self.rows, kept, variance, (least, most))

    def _erring(self, normal: np.ndarray, era: np.ndarray) -> np.ndarray:
        """Equation 12: each series on its own, off by the error that lies as far out as `normal` (draws, rows or 1,
        series). An `era` (draws,) of -1 gives the transition no weight, 0 its learned weight, and 1 all."""
        from scipy.special import erf

        level = erf(np.abs(normal) / np.sqrt(2))
        multiples = np.zeros((len(normal), *self.central.shape))
        for mode in self._modes:
            levels = self.calibration[mode]["levels"]
            tails = self.calibration[mode]["tails"]
            sizes = np.stack([np.interp(level[..., at], levels, tails[:, at]) for at in range(tails.shape[1])], axis=-1)
            multiples += sizes * self._share_of(mode)
        error = np.sign(normal) * multiples * self.width

        soft = history.soft(self.view)[self.view.start(self.rows)]
        in_era = self.central
        if self._open_eras.any():
            toward = np.moveaxis(self._open_eras, -1, 0)[(era > 0).astype(int)]
            in_era = changed(self.central, np.abs(era)[:, None, None] * toward, soft)
        return with_error(in_era, error, soft).clip(*self._limits)

    @cached_property
    def _open_eras(self) -> np.ndarray:
        """The eras count only as far as a series is not known from its drivers or its months."""
        open_years = np.maximum(self._horizon - self.nowcast_years[:, None], 0)
        is_open = self.unknown * open_years / self._horizon * (self.width > 0)
        return np.nan_to_num(self.eras * is_open[..., None])

    @cached_property
    def width(self) -> np.ndarray:
        """The size of the 90 % error. It lies between those with drivers known and projected, as far as they are."""
        view = self.view
        rows = self.rows
        variance = self.nowcast_width**2
        ahead = np.maximum(self._horizon - self.nowcast_years[:, None], 0)
        for mode in self._modes:
            quantiles = self.calibration[mode]["quantiles"]
            tested = ahead.clip(1, len(quantiles))
            beyond = (ahead / tested) ** widening(view, mode)
            width = quantiles[tested - 1, np.arange(len(view.series))] * beyond * error_scale(view, rows, mode)
            variance += self._share_of(mode) * width**2
        settled = np.isfinite(published(view, rows))
        closed = fuel_matrix(view).any(axis=1) & ~(~(rows.stated & (rows.drivers == 0)) @ fuel_matrix(view).T)
        settled |= (ended(view, rows) | closed) & (self.central == 0)
        width = np.where(settled, 0.0, np.sqrt(variance))
        if view.parts:
            sizes = np.nan_to_num(np.abs(self.central[:, view.parts]))
            width[:, 0] *= 1 - (sizes * settled[:, view.parts]).sum(axis=1) / np.maximum(sizes.sum(axis=1), 1e-300)
        return width

    @cached_property
    def _limits(self) -> tuple[np.ndarray, np.ndarray]:
        """Relative errors have no bound near zero, so values are held to the scale of their series."""
        central = self.central
        constants = self.view.constants
        peak = history.peak(self.view)[self.rows.region, -1]
        reach = np.maximum(peak, np.abs(central)) * np.maximum(np.sqrt(self._horizon) / 2, 1)
        most = central + reach
        most_of_sector = np.maximum(constants.above_record * peak, constants.above_path * np.abs(central))
        most[:, 1:] = np.minimum(most, most_of_sector)[:, 1:]
        return np.minimum(np.maximum(central - reach, floor(self.view, self.rows)), central), most

    @cached_property
    def _from_parts(self) -> np.ndarray:
        """(rows,): how far, from 0 to 1, the total's futures are its parts'. Its own error says little if it is known
        less lately than they are, or is the difference between sources and sinks."""
        view = self.view
        start = view.start(self.rows)
        usual = history.soft(view)[start] / view.constants.signed_softness
        sink_sizes = np.maximum(np.abs(self.central), usual) * history.signed(view)[start]
        sinks = np.nansum(sink_sizes[:, view.parts[:-1]], axis=1)
        sink_share = np.nan_to_num(sinks / np.maximum(np.abs(self.central[:, 0]), 1e-30))
        share = np.interp(sink_share, view.constants.sink_shares, (0, 1))
        return np.where(follows_its_parts(view, self.rows), 1.0, share)

    @cached_property
    def _horizon(self) -> np.ndarray:
        return np.maximum(np.abs(self.view.horizons(self.rows)), 1)

    @cached_property
    def _modes(self) -> list[Mode]:
        modes: list[Mode] = ["known", "projected"]
        return [mode for mode in modes if self._share_of(mode).any()]

    def _share_of(self, mode: Mode) -> np.ndarray:
        return self.unknown**2 if mode == "projected" else 1 - self.unknown**2


def _mirrored(draws: np.ndarray) -> np.ndarray:
    """Each draw, and then its opposite."""
    return np.stack([draws, -draws], axis=1).reshape(-1, *draws.shape[1:])


def _root(correlation: np.ndarray) -> np.ndarray:
    """A lower triangle that gives independent normals this correlation, or the nearest one that is possible."""
    values, vectors = np.linalg.eigh(correlation)
    root = np.linalg.cholesky(vectors * values.clip(1e-6) @ vectors.T)
    return root / np.linalg.norm(root, axis=1, keepdims=True)
