"""Statistical tests. Each returns a `Statistic`, or raises `Unavailable` with the reason."""
