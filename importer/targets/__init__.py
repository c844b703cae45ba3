"""Read and write the host's records, always within the resource's scope. Nothing here commits."""
