"""What a user states of the future: rules and tables, and how the other drivers make room for them."""
