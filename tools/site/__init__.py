"""The generator of the manual. `make docs` builds the site from the written pages, the records and `docs/data/`."""
