"""Text in any script, turned into pixels with no window, and so checked before one opens."""
