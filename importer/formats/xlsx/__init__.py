"""Excel workbooks in Office Open XML, read as a stream."""
