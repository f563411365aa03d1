"""Predict CO2 emissions, in total and by sector, from a few dozen yearly rows."""
