rules:
- {by: 2030, change: -60, driver: coal_twh}
- {driver: gdp, faster: 1}
