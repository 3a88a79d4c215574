"""The plug-in for tinygrad. Only `compatibility` can be imported without it."""
