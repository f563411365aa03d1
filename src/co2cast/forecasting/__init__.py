"""A Dataset in, predictions out."""
