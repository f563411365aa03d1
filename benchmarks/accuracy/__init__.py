"""The tables and the figure of docs/accuracy.md."""
