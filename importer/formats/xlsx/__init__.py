"""Read XLSX workbooks (Office Open XML) as a stream."""
