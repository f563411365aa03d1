"""Files in, one validated Dataset out; DVC versioning."""
