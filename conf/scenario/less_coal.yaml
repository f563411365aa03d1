# For data=world_fuel.
title: Coal use is cut by 80 % by 2040
rules:
  - {driver: coal_quad, change: -80, by: 2040}
