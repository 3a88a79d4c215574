"""The vocabulary that functions are written in. A block may adapt its numerics to the op set, through `Value.can`."""
