"""What a person does to an upload."""
