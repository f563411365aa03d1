"""`make accuracy`: every table of docs/accuracy.md, or those named."""

import sys

from benchmarks.accuracy import (
    bad_cells,
    known_drivers,
    nowcasts,
    odds,
    outside_projections,
    this_year,
    true_forecasts,
    tuning,
)

NOWCASTS = (nowcasts.nowcasts, this_year.this_year, bad_cells.bad_cells)
EVERY = (*true_forecasts.PARTS, odds.calibration, *outside_projections.PARTS, *NOWCASTS)
EVERY += (*known_drivers.PARTS, *tuning.PARTS)
PARTS = {part.__name__: part for part in EVERY}

for name in sys.argv[1:] or PARTS:
    if name not in PARTS:
        sys.exit(f"Choose from: {', '.join(PARTS)}")
    print(f"\n{name}\n{PARTS[name]().to_string()}", flush=True)
