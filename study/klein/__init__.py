"""The Klein 4-group study: its design, shapes, trial order, rows and scores."""
