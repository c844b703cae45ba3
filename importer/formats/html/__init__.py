"""Read the tables of a web page. Web shops and banks often name such a file .xls."""
