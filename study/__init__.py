"""What everything agrees on: designs, records, and how data are read and exported."""
