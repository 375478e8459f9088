"""The relay's side of a link over plain HTTPS: a front keeps a gateway connection for an app that cannot."""
