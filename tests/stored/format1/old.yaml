format: 1
name: old
path: data/old.csv
target: total
subtasks: [coal, oil, land]
drivers: [coal_use, oil_use, gdp]
sums:
- total: total
  of: [coal, oil, land]
activities:
- part: coal
  drivers: [coal_use]
- part: oil
  drivers: [oil_use]
title: Generated
source: Generated for this test
region: all
region_column: region
year_column: year
aggregates: []
empty_is_zero: [coal]
influences:
- drivers: [gdp]
  effect: raises
  parts: [oil]
units:
- unit: Mt
  columns: [total]
kaya:
  population: gdp
  gdp: gdp
  energy: [oil_use]
policy:
- {name: Halve, series: total, base_year: 2005, cut: 50.0, year: 2030, source: none,
  region: Chile, scope: ''}
