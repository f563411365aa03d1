"""Where emissions head when nothing after the origin is known."""
