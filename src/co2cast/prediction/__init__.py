"""The Model: its fitted parts, the five steps of a forecast, requests and storage."""
