import { freePorts } from '../../scripts/free-ports.mjs';
import { eventually, scratchFleet } from './fleet.ts';

export const PASSWORD = 'open-sesame';
export const ALL_CLIENTS = ['local', 'runner', 'wheel'].flatMap((name) => [name, `${name}_async`]);
ALL_CLIENTS.push('local_batch', 'local_subset');

/** A master's settings by which `admin`, who may do everything, and these users log in with `PASSWORD`. */
export const accessSettings = (users = {}) => ({
  netapi_enable_clients: ALL_CLIENTS,
  sharedsecret: PASSWORD,
  external_auth: { sharedsecret: { admin: ['.*', '@runner', '@wheel', '@jobs'], ...users } },
});

async function launchApi(fleet) {
  const daemon = fleet.start('salt-api', '-l', 'info');
  await eventually(() => {
    if (daemon.child.exitCode !== null) throw new Error(`salt-api ended: ${daemon.seen.stderr}`);
    return daemon.seen.stderr.includes('Listening on');
  }, 'salt-api');
  return daemon;
}

const blockOf = (port, api) => ({ rest_cherrypy: { host: '127.0.0.1', port, disable_ssl: true, ...api } });

/** For a master that already runs, with `accessSettings`. */
export async function startApi(fleet, api = {}) {
  const port = await freePorts();
  fleet.write({ 'master/master.d/api.conf': JSON.stringify(blockOf(port, api)) });
  return { port, daemon: await launchApi(fleet) };
}

/**
 * `salt-api` beside a real master, for one test. `users` maps each name to its rights; all log in by `sharedsecret`
 * with `PASSWORD`, and `admin` may do everything. `api` is laid over the block `rest_cherrypy`.
 */
export async function scratchApi({ files, master = {}, minions, api = {}, users = {} } = {}) {
  const port = await freePorts();
  const fleet = await scratchFleet({
    files,
    minions,
    master: { ...blockOf(port, api), ...accessSettings(users), ...master },
  });
  const daemon = await launchApi(fleet);
  const url = `http://127.0.0.1:${port}${api.root_prefix ?? ''}`;

  /** A body that is not text is sent as JSON. `body` of the answer is its JSON, if it is that. */
  async function send(path, { token, body, headers, method = body === undefined ? 'GET' : 'POST' } = {}) {
    const response = await fetch(url + path, {
      method,
      redirect: 'manual',
      headers: {
        ...(token && { 'X-Auth-Token': token }),
        ...(body !== undefined && { 'Content-Type': 'application/json' }),
        ...headers,
      },
      body: typeof body === 'string' ? body : JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = text !== '' && response.headers.get('Content-Type')?.startsWith('application/json');
    return { status: response.status, headers: response.headers, text, body: isJson ? JSON.parse(text) : undefined };
  }

  const credentials = (username = 'admin') => ({ eauth: 'sharedsecret', username, password: PASSWORD });
  return {
    fleet,
    daemon,
    port,
    url,
    send,
    credentials,
    /** Gives a token. */
    login: async (username) => (await send('/login', { body: credentials(username) })).body.return[0].token,
    /** `POST /run` of lowstates, whose client is `local` unless they name another. */
    runAs: (username, ...lowstates) =>
      send('/run', { body: lowstates.map((low) => ({ client: 'local', ...credentials(username), ...low })) }),
  };
}
