"""Several units of one design: what they share, which is odd, and what the next may be like."""
