"""The sections of the report on a Klein study."""
