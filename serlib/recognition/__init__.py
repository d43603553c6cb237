"""Saved models, and the emotions of recordings. Explained in the chapter "Your recordings".

``fitting`` makes a model, ``saved`` keeps it, ``speech`` cuts a recording at its pauses, and
``prediction`` puts the last two together. Prediction with an encoder imports little but torch.
"""
