"""How many jobs to claim beyond the free slots, so that short ones need not wait for a commit."""

import time

_QUICK = 0.01
_AHEAD_SECONDS = 0.04
_SHORTEST_STREAK, _LONGEST_STREAK = 8, 4000


class Lookahead:
    def __init__(self) -> None:
        self.count = 0
        self._streak = self._recent = 0
        self._typical, self._adapted_at = _QUICK, time.monotonic()

    def note_finished(self, duration: float) -> None:
        self._recent += 1
        if duration < _QUICK:
            self._streak += self._streak < _LONGEST_STREAK
            self._typical += (duration - self._typical) / 32
        else:
            self._streak = self._streak * 7 // 8

    def adapt(self, most: int) -> None:
        """Once for each transaction: look ahead by about as much as the last ones got through."""
        recent, self._recent = self._recent, 0
        before, self._adapted_at = self._adapted_at, time.monotonic()
        if self._streak < _SHORTEST_STREAK:
            self.count = 0
            return
        # Jobs a second: at least one after another, and more if they have been overlapping.
        pace = max(1 / self._typical, recent / max(self._adapted_at - before, 0.001))
        wish = max(3 * recent, self.count * 3 // 4)
        self.count = min(wish, self._streak, int(_AHEAD_SECONDS * pace), most)

    def stop(self) -> None:
        self._streak = self.count = 0
