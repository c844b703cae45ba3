"""Define Importer's own tables and stored documents, and hide the differences between databases."""
