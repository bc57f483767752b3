"""Fits the embedded judge's weights to labelled responses, and measures them on intents that were held out."""
