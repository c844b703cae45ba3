"""Taking a file in, with its parameters and options, and opening it again."""
