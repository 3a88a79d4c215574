"""`nolibm bench`: time the public functions beside other libraries."""
