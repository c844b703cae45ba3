"""Provide resources and a bundle to try Importer on, each showing a different way to import."""
