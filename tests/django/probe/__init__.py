"""An app that the tests add to a copy of the example site. `manage.py test` runs its cases."""
