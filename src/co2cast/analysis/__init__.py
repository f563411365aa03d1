"""Explanation, scenarios and policy targets."""
