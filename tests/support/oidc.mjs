// The real oidc-provider on a Unix socket, with a sign-in form. A POST to /test changes its settings.
import { generateKeyPairSync, randomUUID, sign } from "node:crypto";
import { createServer } from "node:http";
import { json, text } from "node:stream/consumers";
import Provider from "oidc-provider";
import { createMemoryAdapter } from "oidc-provider/lib/adapters/memory_adapter.js";

const FORM = `<!doctype html><meta name="viewport" content="width=device-width"><title>Company sign-in</title>
<h1>Company sign-in</h1><form method="post"><label>Account <input name="account" autofocus></label>
<button>Sign in</button> <button name="cancel">Cancel</button></form>`;
const HOUR = 3600;

const [socket, issuer] = process.argv.slice(2);
const adapter = createMemoryAdapter();
const settings = { accounts: {}, headers: {}, options: {}, down: false, forgery: null };
let keys = [newKey()];
let provider;
let handle;

function newKey() {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  return { ...privateKey.export({ format: "jwk" }), kid: randomUUID() };
}

function findAccount(_context, id) {
  const claims = settings.accounts[id];
  return claims ? { accountId: id, claims: () => ({ ...claims, sub: id }) } : undefined;
}

// What no sound provider would send: its ID token with other claims, another header or a stranger's signature.
function forged(token, { claims, header, stranger }) {
  const parts = [header, claims].map((changes, index) => {
    const real = JSON.parse(Buffer.from(token.split(".")[index], "base64url"));
    return Buffer.from(JSON.stringify({ ...real, ...changes })).toString("base64url");
  });
  const signature = sign("sha256", Buffer.from(parts.join(".")), { key: stranger ? newKey() : keys[0], format: "jwk" });
  return [...parts, header?.alg === "none" ? "" : signature.toString("base64url")].join(".");
}

function start() {
  provider = new Provider(issuer, {
    adapter,
    findAccount,
    clients: [settings.client],
    jwks: { keys },
    cookies: { keys: ["for the tests"] },
    claims: { openid: ["sub"], profile: ["name", "groups"], email: ["email", "email_verified"] },
    features: { devInteractions: { enabled: false }, revocation: { enabled: true } },
    rotateRefreshToken: true,
    ttl: {
      AccessToken: HOUR,
      IdToken: HOUR,
      Interaction: HOUR,
      Grant: 24 * HOUR,
      RefreshToken: 24 * HOUR,
      Session: HOUR,
    },
    renderError: (context, fault) => {
      context.type = "text";
      context.body = `${fault.error}: ${fault.error_description}`;
    },
    ...settings.options,
  });
  provider.use(async (context, next) => {
    await next();
    const { body } = context;
    if (settings.forgery && body?.id_token) body.id_token = forged(body.id_token, settings.forgery);
    if (settings.forgery?.omit) delete body?.id_token;
  });
  handle = provider.callback();
}

async function interact(request, response) {
  const { prompt, params, session } = await provider.interactionDetails(request, response);
  const finish = (result) => provider.interactionFinished(request, response, result);
  if (prompt.name === "consent") {
    // A company's own client needs nobody's consent.
    const grant = new provider.Grant({ accountId: session.accountId, clientId: params.client_id });
    grant.addOIDCScope(params.scope);
    return finish({ consent: { grantId: await grant.save() } });
  }
  if (request.method === "GET") return response.setHeader("content-type", "text/html").end(FORM);
  const form = new URLSearchParams(await text(request));
  const accountId = form.get("account");
  if (form.has("cancel") || !settings.accounts[accountId]) return finish({ error: "access_denied" });
  return finish({ login: { accountId } });
}

async function serve(request, response) {
  if (request.url === "/test") {
    const { rotate, ...changes } = await json(request);
    Object.assign(settings, changes);
    if (rotate) keys = [newKey(), ...(rotate === "keep" ? keys : [])];
    start();
    return response.end();
  }
  if (settings.down === "silent") return setTimeout(() => response.destroy(), 20_000);
  if (settings.down) return response.writeHead(503).end("Service Unavailable");
  for (const [name, value] of Object.entries(settings.headers)) response.setHeader(name, value);
  return request.url.startsWith("/interaction/") ? interact(request, response) : handle(request, response);
}

createServer((request, response) => {
  serve(request, response).catch((fault) => response.writeHead(500).end(String(fault.stack)));
}).listen(socket);
