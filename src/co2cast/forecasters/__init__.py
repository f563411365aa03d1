"""A view of a Dataset in, predictions out."""
