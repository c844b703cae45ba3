"""Know records by the ids that another system has for them, with no new column in the host's table."""
