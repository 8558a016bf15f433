"""Databases that released versions wrote. Every later version must open them, whole."""
