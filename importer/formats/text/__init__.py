"""Read CSV and other separated text."""
