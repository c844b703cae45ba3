"""OpenDocument spreadsheets, zipped or flat."""
