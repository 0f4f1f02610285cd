"""Runs a function on stand-ins for its arrays, and records the steps that it takes."""
