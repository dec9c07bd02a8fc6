"""Repeated long garbage collections."""
