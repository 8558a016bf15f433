"""Small things that every layer uses: errors, statuses, time, text and logging."""
