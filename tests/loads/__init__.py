"""What real loads bring out: wrong results, lost work, stalls and growth."""
