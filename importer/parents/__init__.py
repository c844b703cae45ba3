"""Import rows that are the lines of a parent record, such as an order, and keep each parent whole."""
