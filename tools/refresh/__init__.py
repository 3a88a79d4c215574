"""`python -m tools.refresh`: one command brings up to date all that is derived from the functions."""
