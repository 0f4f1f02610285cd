"""The tests behind docs/reliability.md. `make harden` runs them at full size."""
