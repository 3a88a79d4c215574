"""The functions: their building blocks, their constants, their families, and the choice of a recipe for a request."""
