"""Certificate authorities of the tests' own, and TLS in front of a plain server."""

import asyncio
import contextlib
import datetime
import ssl
import tempfile

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM = serialization.Encoding.PEM


class Authority:
    def __init__(self, name, key=None, *, issuer=None, hosts=(), days=2):
        """With `hosts` it is a server's certificate."""
        self.key = key or ec.generate_private_key(ec.SECP256R1())
        self.name = x509.Name([x509.NameAttribute(x509.OID_COMMON_NAME, name)])
        now, issuer = datetime.datetime.now(datetime.UTC), issuer or self
        begins, ends = now - datetime.timedelta(3), now + datetime.timedelta(days)
        builder = x509.CertificateBuilder(
            issuer.name, self.name, self.key.public_key(), x509.random_serial_number(), begins, ends
        ).add_extension(x509.BasicConstraints(not hosts, None), critical=True)
        if hosts:
            builder = builder.add_extension(x509.SubjectAlternativeName(map(x509.DNSName, hosts)), critical=False)
        self.pem = builder.sign(issuer.key, hashes.SHA256()).public_bytes(PEM).decode()
        secret = self.key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        self.with_key = self.pem + secret.decode()

    def server(self, *hosts, days=2):
        return Authority(hosts[0], issuer=self, hosts=hosts, days=days).presented()

    def presented(self, *chain):
        """The context of a server that shows this certificate, and then `chain`."""
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        with tempfile.NamedTemporaryFile("w") as file:
            print(self.with_key, *(one.pem for one in chain), sep="", file=file, flush=True)
            context.load_cert_chain(file.name)
        return context


@contextlib.asynccontextmanager
async def tls_front(context, port):
    """The port of a server that ends TLS and passes the bytes to `port`."""
    tasks = set()

    async def copy(reader, writer):
        with contextlib.closing(writer), contextlib.suppress(OSError):
            while data := await reader.read(2**16):
                writer.write(data)
                await writer.drain()

    async def serve(reader, writer):
        answers, onward = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(copy(reader, onward), copy(answers, writer))

    server = await asyncio.start_server(
        lambda *streams: tasks.add(asyncio.create_task(serve(*streams))), "127.0.0.1", 0, ssl=context
    )
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        server.close()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
