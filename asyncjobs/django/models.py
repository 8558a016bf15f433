"""There are no models, but only an app with this module hears that `migrate` has run."""
