"""Real apps as their makers ship them, each with two people who can sign in.

`async with django_admin() as app` starts a fresh copy. The fixtures `django_app`, `gitea_app`, `roundup_app` and
`spa_app` are one copy each for the whole run, so a test gives what it creates a name of its own. See `app.StockApp`.
"""
