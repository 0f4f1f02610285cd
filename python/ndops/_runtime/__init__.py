"""The state of the process: settings, counted buffers, thread limits, and what the machine has."""
