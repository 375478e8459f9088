"""Identity and policy, for a relay with an OIDC issuer. A relay without one imports none of this."""
