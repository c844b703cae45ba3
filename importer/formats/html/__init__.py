"""Tables in a web page, which web shops and banks often name .xls."""
