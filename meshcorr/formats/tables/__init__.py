"""Text tables, and the values at vertices that they and other files hold."""
