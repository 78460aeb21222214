"""The booth's equipment: its screen, its monitor profile and its marker port."""
