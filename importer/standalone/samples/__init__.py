"""Provide six resources to try Importer on, each showing a different way to import."""
