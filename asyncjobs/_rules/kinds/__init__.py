"""One module for each kind of plan: its own state, and its answers to the hooks of `State`."""

from . import batch as batch
from . import chain as chain
from . import flow as flow
from . import job as job
from . import race as race
from . import sleep as sleep
from . import wait as wait
from . import workflow as workflow
