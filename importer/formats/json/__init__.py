"""Read JSON and JSON Lines. Each object is a row, and the objects' keys are the header."""
