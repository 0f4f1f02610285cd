"""The public functions on arrays, a module for each family."""
