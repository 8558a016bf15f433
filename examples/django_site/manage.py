"""A shop whose orders are confirmed by jobs, on SQLite or PostgreSQL.

    python manage.py migrate
    python manage.py createsuperuser    # to see the dashboard, at /jobs/
    python manage.py runserver
    python manage.py asyncjobs work     # in another terminal

For PostgreSQL, set PGDATABASE, and as needed PGHOST, PGPORT, PGUSER and PGPASSWORD.
"""

import os

from django.core.management import execute_from_command_line

if __name__ == "__main__":
    os.environ.setdefault("DJANGO_SETTINGS_MODULE", "mysite.settings")
    execute_from_command_line()
