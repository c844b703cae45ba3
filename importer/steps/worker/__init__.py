"""Claiming chunks, running their steps, and recovering when they fail."""
