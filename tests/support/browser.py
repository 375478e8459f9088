"""Chromium that can reach loopback and nothing else."""

import shutil

# Names under .test lead to loopback, for pages that need an origin which is not a secure context.
LOOPBACK_ONLY = (
    "--host-resolver-rules=MAP *.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
    "--no-proxy-server",
    "--disable-quic",
)


async def launch(playwright, *flags, program="chromium", **options):
    return await playwright.chromium.launch(
        executable_path=shutil.which(program), args=[*LOOPBACK_ONLY, *flags], **options
    )
