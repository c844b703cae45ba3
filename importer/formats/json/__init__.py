"""JSON and JSON Lines: objects, whose keys are the header."""
