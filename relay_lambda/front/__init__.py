"""The HTTP side of the relay: it turns hosts' requests into exchanges with apps."""
