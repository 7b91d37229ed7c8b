"""The names that releases have published, and the probes that ask a build which of them it has."""
