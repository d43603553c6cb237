"""The code that the book's notebooks share.

Imports run one way: audio, corpora, augment, training, features, models, protocols, experiment,
evaluation, report. Nothing is imported here, so that ``serlib --help`` answers at once.
"""
