"""Turns the steps of a trace into few native programs, and those into a plan that C can follow."""
