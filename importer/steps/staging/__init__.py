"""Reading a file's rows and judging them, for Review. It writes no record."""
