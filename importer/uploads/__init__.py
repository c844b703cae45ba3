"""Follow one file from its arrival to its deletion: its state, its lifecycle, and what people do to it."""
