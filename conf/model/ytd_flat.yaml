# As ytd, but the months still unknown are taken to be as they were the year before.
name: ytd_flat
_target_: co2cast.base_path.months.rules.YearToDate
lasts: false
