"""How many jobs to claim beyond the free slots, so that short ones need not wait for a commit."""

import time

_QUICK = 0.01
_AHEAD_SECONDS = 0.04
_SHORTEST_STREAK, _LONGEST_STREAK = 8, 4000
_WINDOW = 0.2  # over which the pace of slower jobs is taken; one that is slower still never counts


class Lookahead:
    def __init__(self) -> None:
        self.count = 0
        self._streak = self._recent = self._in_window = 0
        self._typical, self._pace = _QUICK, 0.0
        self._adapted_at = self._window_began = time.monotonic()

    @property
    def are_jobs_quick(self) -> bool:
        return self._streak >= _SHORTEST_STREAK

    def note_finished(self, duration: float) -> None:
        self._recent += 1
        self._in_window += duration < _WINDOW
        if duration < _QUICK:
            self._streak += self._streak < _LONGEST_STREAK
            self._typical += (duration - self._typical) / 32
        else:
            self._streak = self._streak * 7 // 8

    def adapt(self, most: int, latency: float) -> None:
        """Once for each transaction: look ahead by about as much as the last ones got through.

        `latency` is how long a transaction takes.
        """
        if not (self._recent or self._streak or self._in_window or self._pace):
            return  # as most pools are never used
        recent, self._recent = self._recent, 0
        before, self._adapted_at = self._adapted_at, time.monotonic()
        if (window := self._adapted_at - self._window_began) >= _WINDOW:
            self._pace, self._in_window = self._in_window / window, 0
            self._window_began = self._adapted_at
        if not self.are_jobs_quick:
            # Only for the slots that would stand empty: for this transaction, and then their own.
            self.count = min(int(self._pace * min(2 * latency, _AHEAD_SECONDS)), most)
            self.count *= self.count >= _SHORTEST_STREAK
            return
        # Jobs a second: at least one after another, and more if they have been overlapping.
        pace = max(1 / self._typical, recent / max(self._adapted_at - before, 0.001))
        wish = max(3 * recent, self.count * 3 // 4)
        self.count = min(wish, self._streak, int(_AHEAD_SECONDS * pace), most)

    def stop(self) -> None:
        self._pace = self._streak = self._in_window = self.count = 0
