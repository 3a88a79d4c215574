"""`python -m tools.tuning`: searches whose outcome is stored, so that users never wait. Run on an idle machine."""
