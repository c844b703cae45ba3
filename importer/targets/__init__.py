"""Read and write the host's records, always within the resource's scope. Nothing here commits.

Start at `target.Target`. It reads through `records.Records` and writes through a `writer.Writer`, and both
build their statements with `scoped.Scoped`.
"""
