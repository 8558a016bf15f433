import asyncio
import logging
import sys
import traceback

from .play import play


def main(first, last, db=":memory:"):
    logging.disable(logging.ERROR)
    failed = []
    for seed in range(int(first), int(last) + 1):
        try:
            asyncio.run(play(seed, db, workers=1 if db == ":memory:" else 2))
        except Exception:
            failed.append(seed)
            print(traceback.format_exc(limit=-1), flush=True)
    sys.exit(f"failed: {failed}" if failed else 0)


if __name__ == "__main__":
    main(*sys.argv[1:])
