import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import { request } from 'node:http';
import { createServer } from 'node:https';
import Provider from 'oidc-provider';
import { onTestFinished } from 'vitest';

async function serve({ cert, key }) {
  const server = createServer({ cert, key }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const stop = () => server.close().closeAllConnections();
  onTestFinished(stop);
  return { server, stop, port: server.address().port };
}

/** Ends TLS and takes `/salt` off the path. It is on `localhost`, which is another site than the provider's. */
export async function prefixProxy(certificate) {
  const { server, port } = await serve(certificate);
  const passTo = (apiPort) =>
    server.on('request', (asked, answer) => {
      const { method, headers, url } = asked;
      if (!url.startsWith('/salt/')) return answer.writeHead(404).end();
      const passed = request({ host: '127.0.0.1', port: apiPort, method, headers, path: url.slice(5) }, (got) => {
        answer.writeHead(got.statusCode, got.headers).flushHeaders();
        got.on('error', () => answer.destroy()).pipe(answer);
      });
      asked.pipe(passed.on('error', () => answer.destroy()));
    });
  return { url: `https://localhost:${port}/salt`, passTo };
}

/** A real provider. Its page has a link for each of `accounts`, which maps ids to claims. */
export async function identityProvider(certificate, redirectUri, accounts) {
  const { server, port, stop } = await serve(certificate);
  const issuer = `https://127.0.0.1:${port}`;
  const client = { client_id: 'saltern', client_secret: 'a secret: of+ours', redirect_uris: [redirectUri] };
  const provider = new Provider(issuer, {
    clients: [client],
    jwks: { keys: [generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ format: 'jwk' })] },
    pkce: { required: () => true },
    claims: { email: ['email', 'email_verified'], groups: ['groups'] },
    features: { devInteractions: { enabled: false } },
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    findAccount: (_context, sub) => ({ accountId: sub, claims: () => ({ sub, ...accounts[sub] }) }),
  });
  const handle = provider.callback();
  server.on('request', async (asked, answer) => {
    const { pathname, searchParams } = new URL(asked.url, issuer);
    if (!pathname.startsWith('/interaction/')) return handle(asked, answer);
    const accountId = searchParams.get('as');
    const links = Object.keys(accounts).map((id) => `<a href="?as=${id}">${id}</a>`);
    if (!accountId) return answer.setHeader('Content-Type', 'text/html').end(links.join(' '));
    const grant = new provider.Grant({ accountId, clientId: client.client_id });
    grant.addOIDCScope('openid email groups');
    await provider.interactionFinished(asked, answer, {
      login: { accountId },
      consent: { grantId: await grant.save() },
    });
  });
  const settings = {
    'auth.oidc.issuer': issuer,
    'auth.oidc.client_id': client.client_id,
    'auth.oidc.client_secret': client.client_secret,
    'auth.oidc.redirect_uri': redirectUri,
    'auth.oidc.ca_file': certificate.certFile,
    'auth.oidc.scopes': ['email', 'groups'],
  };
  return { settings, stop };
}
