"""The gate between exchanges and servers: it checks the share, asks the user, and keeps hosts apart."""
