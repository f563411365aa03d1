"""Search spaces, the Optuna loop and executors."""
