"""The numbers that predictions depend on beside a model's weights."""

from co2cast.data.strict import Strict
from co2cast.data.unusual import Allowance


class Constants(Strict):
    """A Dataset carries them and a stored model keeps its own, so a new default moves no stored prediction.

    Half-lives are in years. A constant that is added needs a migration that gives older models their value.
    """

    lapse_years: int = 3  # a part this far behind the others is late; any further, discontinued
    sink_years: int = 10  # how long negative values mark a series as one that can be negative

    damping: float = 0.9  # each year keeps this much of the year before's trend
    lasting: float = 0.98  # the same for the lasting growth of what demand follows
    trend_years: int = 10  # a driver's trend is its mean growth over these
    fastest_growth: float = 0.15  # a year, of a driver's trend; a new fuel's first years do not last
    furthest_driver: float = 30.0  # standard deviations, for level models

    softness: float = 0.02  # of a series' size: below this, change is linear instead of relative
    signed_softness: float = 2.0  # the same for a series that can be negative
    size_half_life: float = 5.0
    typical_change: float = 0.04  # a year's relative change, assumed until a series has shown its own
    volatility_half_life: float = 5.0
    activity_break: float = 5.0  # a past year's activity ratio beyond this teaches no more than this
    outlier: float = 2.5  # volatilities; a past change beyond this counts as this much in a trend
    trend_half_life: float = 5.0
    intensity_half_life: float = 6.0
    excess_half_life: float = 2.0
    slope_half_life: float = 10.0
    longest_horizon: int = 8  # that the change models learn from
    doubt: float = 4.0  # in yearly surprises: how much of a change in activity can be an error of reporting
    well_measured: float = 0.02  # so much of a yearly surprise casts no doubt on the activity
    doubt_years: int = 5  # beyond which that doubt fades
    own_intensity_reach: float = 3.0  # times its last amount, a fuel emits as it has in the region; beyond, as pooled
    factor_half_life: float = 10.0  # of the rows that emission factors are estimated from
    factors_within_regions: bool = True  # whether they come from each region's own years, or from comparing regions
    factor_likeness: float = 0.5  # in the second case, their pull toward each other, in rows' worth of evidence
    factor_spread: float = 0.5  # in the first, how far a factor is expected to lie from the others, relatively
    intensity_persistence: float = 0.75  # how much of a departure from a region's own intensity lasts a year
    fewest_factor_years: int = 5  # yearly changes, for a region to say anything of factors
    factor_rounds: int = 6
    least_factor: float = 0.02  # relative to the others
    least_factor_noise: float = 0.002  # no table is taken to be more exact than this
    most_factor_doubt: float = 0.35  # two factors are told apart if less of their difference's prior variance is left
    economy_raises: bool = True  # whether the roles of population and GDP give those drivers their sign
    lasting_intensity: float = 0.75  # how much of the trend in emissions per unit of fuel goes on
    furthest_input: float = 6.0  # standard deviations, for scikit-learn's regressors
    fastest_trend: float = 0.12  # a year's growth beyond this counts as this much in a series' own trend

    own_trend_half_lives: tuple[float, float] = (4.0, 10.0)
    persistence: float = 0.93  # each year keeps this much of a series' own trend
    drift: float = 0.001  # in the transition, growth per head falls by this much each year,
    drift_years: int = 25  # for so many years
    own_gap: float = 0.5  # how much of its gap to its peers a region starts the transition with
    fewest_peers: int = 10  # regions, for their median or mean to mean anything
    most_peers: int = 400  # evenly spaced; more change nothing but the wait
    peer_half_life: float = 3.0  # of the peers' recent growth
    long_run_half_life: float = 20.0  # of the growth that makes regions alike
    like_growth: float = 0.02  # a year: the width of the bell curve of likeness in long-run growth
    like_income: float = 0.5  # the same for the log of GDP per head

    edition_half_life: float = 5.0  # of an outside projection's weight, as later totals come in
    record_half_life: float = 20.0  # of the outcomes that a source's older editions are judged by
    record_years: int = 10  # ahead, that they are judged for
    business_cycle: int = 5  # years, in which an edition shows its worth
    gdp_worth: tuple[float, float] = (0.6, 0.3)  # per cent of emissions for 1 % of projected GDP: at once, and later
    population_worth: tuple[float, float] = (0.7, 0.7)
    usual_growth: float = 0.03  # of an economy
    source_odds: float = 1.0  # a new source's weight, over that of history
    source_bias: float = 0.005  # how much too fast a new source's emissions grow each year
    prior_editions: float = 2.0  # how many editions those two are worth
    record_power: float = 4.0  # with a long record, a source that errs twice as much as history has 1 / 2^4 the odds
    largest_odds: float = 9.0
    largest_bias: float = 0.02
    least_error: float = 0.005

    fastest_population: float = 0.04  # a year's change beyond this counts as this much
    population_half_lives: tuple[float, float] = (1.0, 8.0)  # of its latest growth, and of its usual growth
    population_lasting: float = 0.985  # each year keeps this much of its growth,
    population_shock: float = 0.8  # but only this much of a wave of migration
    population_slowing: float = 0.005  # a year: growth that is further below the usual is such a wave
    population_drift: float = 0.0001  # growth falls by this much each year, as birth rates do

    season_half_life: float = 3.0  # of the years that make a month's normal value
    latest_months: int = 3  # that show an indicator's present pace
    fastest_months: float = 0.6  # a rate of change beyond this says no more about other months than this does
    largest_share: float = 1.5  # of the total, that an indicator can stand for
    largest_change: float = 0.5  # the same, for its change in a year
    # The priors of a GDP forecast in a nowcast: of its gap to the usual growth, and to the region's recent growth.
    untold_gdp_worth: tuple[float, float] = (0.65, 0.15)
    largest_remainder: float = 0.5  # of the world: with more than this missing, its countries do not make it up
    most_left_out: float = 0.05  # of its members' total: so much may be set aside, and go into an aggregate's remainder

    # In spring 2020 the oil use of some countries halved. No country's yearly total falls so far without a war.
    month_allowance: Allowance = Allowance(reference_years=3, scatter_years=3, real_fall=0.55, real_rise=0.35)
    year_allowance: Allowance = Allowance(reference_years=1, scatter_years=10, real_fall=0.33, real_rise=0.7)
    month_stake: float = 0.02  # of the total: an unusual month that would move a nowcast by less is left as it is
    months_stake: float = 0.05  # the same for all of an indicator's unusual months in a year together
    year_stake: float = 0.15  # of gross emissions: the same for an unusual year
    zero_stake: float = 0.05  # the same for a sudden zero, which is more often a placeholder than real
    fewest_spoiling_months: int = 3  # so many doubtful months spoil an indicator's year,
    spoiling_share: float = 0.4  # if they are this share of its published months
    break_years: int = 3  # the last known total's year, and those before it, that a forecast leans on most
    explained_by_fuel: float = 0.3  # the largest relative change in a total that its fuel use can explain
    slip_of_units: float = 100.0  # a jump by this factor must be confirmed with its value

    volatility_persistence: float = 0.7  # how much of a series' unusual calm or volatility lasts
    known_widening: float = 0.5  # where errors are too few, a band grows as the horizon to this power
    projected_widening: float = 0.7
    widening_by_growth: float = 0.7  # a band widens each year by this share of the series' long-run growth,
    widening_growth: float = 0.03  # which counts up to this rate
    nudge: float = 0.1  # the relative change in a driver by which its effect is measured
    swing_years: int = 15  # that show a driver's ordinary swings
    above_record: float = 1.25  # a sector is never drawn above both this multiple of its record,
    above_path: float = 2.5  # and this multiple of its central path
    sink_shares: tuple[float, float] = (0.05, 0.3)  # of a net total, between which its parts' errors take over
    paths: int = 1_000  # behind odds, and the bands of groups

    joined_requests: bool = True  # whether `predict` starts a level model from the last known year, as forecasts do
    totals_stand: bool = False  # whether a change model's parts give way to its total, instead of adding up to it
