"""`nolibm emit --to libm`."""
