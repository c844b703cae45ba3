"""Check rows in Review against the table's CHECKs, its unique indexes and the resource's scope.

`validate` is the entry point for a batch of rows. `forecast` predicts the values that would be stored, and
`table_rules` has the database test them. `unique_values` then resolves conflicts across the whole file.
"""
