rules:
- {by: 2022, change: -60, driver: coal_use}
- {driver: gdp, grow: 2}
