"""A policy that fails on a changed stand-in, and its repair from a few attempts."""
