"""Secure storage that lives in memory."""


class Keychain(dict):
    async def get(self, name):
        return super().get(name)

    async def put(self, name, value):
        self[name] = value
        return True
