"""What differs between the providers of models. `chat/model.py` is the only way in."""
