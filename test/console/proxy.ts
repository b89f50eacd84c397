import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { request } from 'node:http';
import { createServer } from 'node:https';
import { pipeline } from 'node:stream';
import { onTestFinished } from 'vitest';

const SELF_SIGNED = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout - -subj /CN=proxy'.split(' ');

/** A reverse proxy that ends TLS, for one test. Each new request goes to whichever port `backend` then names. */
export async function tlsProxy(backend) {
  const pem = execFileSync('openssl', SELF_SIGNED, { stdio: ['ignore', 'pipe', 'ignore'] });
  const proxy = { backend, url: '' };
  const server = createServer({ key: pem, cert: pem }, (asked, answer) => {
    const headers = { ...asked.headers, 'x-forwarded-proto': 'https', 'x-forwarded-for': '127.0.0.1' };
    const passed = request({ host: '127.0.0.1', port: proxy.backend, method: asked.method, path: asked.url, headers });
    passed.on('response', (given) => pipeline(given, answer.writeHead(given.statusCode, given.headers), () => {}));
    passed.on('error', () => (answer.headersSent ? answer.destroy() : answer.writeHead(502).end('Bad Gateway')));
    answer.on('close', () => passed.destroy());
    asked.pipe(passed);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  proxy.url = `https://127.0.0.1:${server.address().port}`;
  return proxy;
}
