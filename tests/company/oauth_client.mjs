/** The official TypeScript clients with OAuth, driven by lines of JSON. oauth_hosts.py is the other end. */

import { createHash } from "node:crypto";
import { createInterface } from "node:readline";

const [url, kind, redirectUrl, clientMetadataUrl] = process.argv.slice(2);
const info = { name: "test-host", version: "1.0.0" };
const sdk =
  kind === "1.x"
    ? {
        ...(await import("@modelcontextprotocol/sdk/client/index.js")),
        ...(await import("@modelcontextprotocol/sdk/client/streamableHttp.js")),
      }
    : await import("@modelcontextprotocol/client");

// By challenge, since a session's stream may begin a sign-in of its own while the browser is in another.
const verifiers = new Map();
let challenge;
const kept = {};
const keep = (name) => (value) => {
  kept[name] = value;
};
const authProvider = {
  redirectUrl,
  clientMetadataUrl,
  clientMetadata: {
    client_name: "TypeScript host",
    redirect_uris: [redirectUrl],
    grant_types: ["authorization_code", "refresh_token"],
    token_endpoint_auth_method: kind === "1.x" ? "client_secret_basic" : "none",
  },
  state: () => "a state",
  clientInformation: () => kept.client,
  saveClientInformation: keep("client"),
  tokens: () => kept.tokens,
  saveTokens: keep("tokens"),
  codeVerifier: () => verifiers.get(challenge),
  saveCodeVerifier: (verifier) => verifiers.set(createHash("sha256").update(verifier).digest("base64url"), verifier),
  discoveryState: () => kept.discovery,
  saveDiscoveryState: keep("discovery"),
  redirectToAuthorization: keep("authorization"),
  invalidateCredentials: (what) => delete kept[what],
};

let client;
let transport;
const commands = {
  async connect() {
    const mode = kind === "modern" ? { pin: "2026-07-28" } : "legacy";
    client = new sdk.Client(info, { versionNegotiation: { mode } });
    transport = new sdk.StreamableHTTPClientTransport(new URL(url), { authProvider });
    await client.connect(transport);
  },
  finish(callback) {
    const query = new URL(callback).searchParams;
    if (query.has("error")) throw new Error(query.get("error"));
    return transport.finishAuth(kind === "1.x" ? query.get("code") : query);
  },
  /** Where the client has asked for a browser to be sent, once. */
  authorization() {
    const address = kept.authorization;
    delete kept.authorization;
    challenge = address?.searchParams.get("code_challenge");
    return address;
  },
  callTool: (request) => client.callTool(request),
  kept: () => ({ ...kept, session: transport.sessionId }),
  /** As when the access token has expired unseen. */
  spoil() {
    kept.tokens.access_token += "x";
  },
};

for await (const line of createInterface({ input: process.stdin })) {
  const [command, ...parameters] = JSON.parse(line);
  try {
    console.log(JSON.stringify({ result: (await commands[command](...parameters)) ?? null }));
  } catch (problem) {
    console.log(JSON.stringify({ error: String(problem) }));
  }
}
