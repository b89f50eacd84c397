import type { RequestOptions } from 'node:https';
import type { MinionSettings } from '@saltern/config';

export const basicLogin = (user: string, password: string): string =>
  `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;

/** What to lay over a request's options so that it goes through the minion's proxy, if it has one for this host. */
export async function proxyOptions(url: URL, settings: MinionSettings): Promise<RequestOptions> {
  const { proxy_host, proxy_port, proxy_username, proxy_password = '', no_proxy } = settings;
  if (!proxy_host || no_proxy.includes(url.hostname)) return {};
  const headers = proxy_username ? { 'proxy-authorization': basicLogin(proxy_username, proxy_password) } : {};
  if (url.protocol === 'http:') {
    const path = url.origin + url.pathname + url.search;
    return { hostname: proxy_host, port: proxy_port, path, headers: { ...headers, host: url.host } };
  }
  const { HttpsProxyAgent } = await import('https-proxy-agent');
  const { checkServerIdentity } = await import('node:tls');
  return {
    agent: new HttpsProxyAgent(`http://${proxy_host}:${proxy_port}`, { headers }),
    // Left to itself, the agent has the certificate of a server that goes by its address checked for `localhost`.
    checkServerIdentity: (_name, certificate) => checkServerIdentity(url.hostname.replace(/[[\]]/g, ''), certificate),
  };
}
