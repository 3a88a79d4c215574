"""What keeps the project's generated files current. None of it is in the wheel; run it from the root of a clone."""
