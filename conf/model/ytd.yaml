# The last value times the indicators' change over the year to date, as early official estimates have it.
name: ytd
_target_: co2cast.base_path.months.rules.YearToDate
lasts: true
