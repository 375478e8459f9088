"""`pagewire demo`: a relay, three sample apps and the shell."""
