"""`nolibm prove`."""
