"""Check rows in Review against the table's CHECKs, its unique indexes and the resource's scope."""
