from mysite.settings import *  # noqa: F403
from mysite.settings import DATABASES, INSTALLED_APPS, TASKS

INSTALLED_APPS += ["probe"]
TASKS["default"]["QUEUES"] = ["default", "mail"]
ASYNCJOBS = {"THREADS": 3, "SHUTDOWN_TIMEOUT": 0}
DATABASES["default"]["ATOMIC_REQUESTS"] = True
if "sqlite" in DATABASES["default"]["ENGINE"]:
    DATABASES["default"]["TEST"] = {"NAME": "test.sqlite3"}
