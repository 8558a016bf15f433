"""What operators ask and do, once for both the command line and the dashboard."""
