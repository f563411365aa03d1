"""Speed and accuracy, measured beside the rivals. docs/performance.md and docs/accuracy.md hold the results."""
