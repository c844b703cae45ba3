"""Tell people and programs about uploads, by mail and by webhook."""
