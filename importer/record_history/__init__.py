"""Find the imports that wrote a record, from their undo logs."""
