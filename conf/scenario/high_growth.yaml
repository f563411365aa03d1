# For data=starter.
title: GDP grows by 3 % a year, and energy use by 1.5 %
rules:
  - {driver: gdp_usd2011, grow: 3}
  - {driver: energy_twh, grow: 1.5}
