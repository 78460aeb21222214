"""The report, one module a section. Each turns the evidence into a `Section`."""
