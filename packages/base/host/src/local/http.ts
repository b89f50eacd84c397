import { once } from 'node:events';
import type { IncomingMessage } from 'node:http';
import type { RequestOptions } from 'node:https';
import { pipeline } from 'node:stream';
import { timerMs } from '@saltern/values';
import type { HttpExchange } from '../network.ts';

/** What to lay over a request's options so that it goes through its proxy. */
async function proxyOptions({ url, proxy }: HttpExchange): Promise<RequestOptions> {
  if (proxy === undefined) return {};
  const { host, port, headers } = proxy;
  if (url.protocol === 'http:') {
    const path = url.origin + url.pathname + url.search;
    return { hostname: host, port, path, headers: { ...headers, host: url.host } };
  }
  const { HttpsProxyAgent } = await import('https-proxy-agent');
  const { checkServerIdentity } = await import('node:tls');
  return {
    agent: new HttpsProxyAgent(`http://${host}:${port}`, { headers }),
    // Left to itself, the agent has the certificate of a server that goes by its address checked for `localhost`.
    checkServerIdentity: (_name, certificate) => checkServerIdentity(url.hostname.replace(/[[\]]/g, ''), certificate),
  };
}

export async function exchange(request: HttpExchange): Promise<IncomingMessage> {
  const { url } = request;
  const secure = url.protocol === 'https:';
  const transport = secure ? await import('node:https') : await import('node:http');
  const proxied = await proxyOptions(request);
  const outgoing = transport.request(url, {
    method: request.method,
    socketPath: request.socketPath,
    agent: false,
    ...proxied,
    headers: { ...request.headers, ...proxied.headers },
    ...request.tls,
  });
  let response: IncomingMessage | undefined;
  const giveUp = new AbortController();
  const limit = (seconds: number, what: string): NodeJS.Timeout =>
    setTimeout(
      () => {
        const error = new Error(`${what} timed out after ${seconds} s`);
        // A request that still waits for its proxy has no socket, and so reports nothing when it is destroyed.
        giveUp.abort(error);
        (response ?? outgoing).destroy(error);
      },
      timerMs(seconds * 1000),
    );
  const connecting = limit(request.connectSeconds, 'Connecting');
  const whole = limit(request.timeoutSeconds, 'The request');
  const stopTimers = (): void => [connecting, whole].forEach(clearTimeout);
  outgoing.once('socket', (socket) => {
    if (socket.connecting) socket.once('connect', () => clearTimeout(connecting));
    else clearTimeout(connecting);
  });
  outgoing.once('close', stopTimers);
  // Once there is a response, its reader is the one to hear of a broken connection.
  outgoing.on('error', (error) => response?.destroy(error));
  const { body } = request;
  if (body === undefined || typeof body === 'string' || body instanceof Uint8Array) outgoing.end(body);
  else pipeline(body, outgoing, (error) => error && outgoing.destroy(error));
  [response] = await once(outgoing, 'response', giveUp).catch((error: unknown) => {
    stopTimers();
    throw giveUp.signal.reason ?? error;
  });
  return response as IncomingMessage;
}
