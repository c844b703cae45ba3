"""Excel 97-2003 workbooks, through xlrd."""
