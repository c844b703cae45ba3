"""Fill a foreign key from a related record's name or id, including records that the same file creates."""
