"""A data set, written out for archives and spreadsheets."""
