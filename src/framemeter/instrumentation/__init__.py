"""Mechanisms that intercept the program's calls. Imports only the standard library."""
