"""The stored format, one module for each version. A released one never changes."""
