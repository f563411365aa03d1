"""Dense nets, trained many at a time."""
