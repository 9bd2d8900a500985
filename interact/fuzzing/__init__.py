"""Campaigns: recorded draws, many matches at once, shrinking, search and saved failures."""
