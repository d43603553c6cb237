"""Frozen, pretrained speech encoders. Explained in the chapter "Pretrained encoders".

Nothing here imports more than torch until it must, so that a first prediction comes quickly.
"""
