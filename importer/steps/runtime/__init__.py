"""What every step stands on: services, one upload's work, the chunk lease, savepoints and planning."""
