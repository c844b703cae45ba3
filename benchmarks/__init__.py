"""Measurements of speed, memory and recovery. docs/performance.md has the commands and the results."""
