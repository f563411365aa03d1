"""Runs, model packaging and the registry: the only importer of MLflow."""
