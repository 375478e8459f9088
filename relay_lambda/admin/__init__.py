"""Administration of a relay with an issuer: the `/admin` page, and the API that it and `pagewire admin` use."""
