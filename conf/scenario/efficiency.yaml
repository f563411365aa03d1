# For data=starter. A rule gives a driver one of:
#   hold: true | grow: PER_CENT_A_YEAR | faster: POINTS_A_YEAR | reach: VALUE, by: YEAR | change: PER_CENT, by: YEAR
#   | points: {YEAR: VALUE, ...}
# `table: FILE` takes drivers from a file of your own. Other drivers follow their trends, and what is stated.
title: Energy use falls by 2 % a year
rules:
  - {driver: energy_twh, grow: -2}
