import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { createServer, type RequestListener, type Server } from 'node:http';
import { createServer as createTlsServer } from 'node:https';
import { type AddressInfo, connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { scratchFolder } from '../../../../../test/support/scratch.ts';
import { keywords, scratchMinion } from '../../../../../test/support/scratch-minion.ts';

async function listen(server: Server, scheme = 'http'): Promise<string> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  return `${scheme}://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

const serve = (listener: RequestListener): Promise<string> => listen(createServer(listener));

const echo: RequestListener = async (request, response) => {
  const { method, url, headers } = request;
  const seen = { method, url, body: await text(request), login: headers.authorization ?? null };
  response.setHeader('content-type', 'application/json').end(JSON.stringify(seen));
};

/** An HTTPS server, and the file of its certificate, which it has signed itself. */
async function serveTls(): Promise<{ url: string; cert: string }> {
  const root = scratchFolder();
  const [key, cert] = [join(root, 'key'), join(root, 'cert')];
  const subject = ['-subj', '/CN=test', '-addext', 'subjectAltName=IP:127.0.0.1'];
  execFileSync('openssl', ['req', '-x509', '-newkey', 'ed25519', '-nodes', '-keyout', key, '-out', cert, ...subject], {
    stdio: 'ignore',
  });
  const url = await listen(
    createTlsServer({ key: readFileSync(key), cert: readFileSync(cert) }, (_, response) => response.end('hello')),
    'https',
  );
  return { url, cert };
}

test('requests go through the proxy, where TLS is still verified', { tags: 'openssl' }, async () => {
  const { url, cert } = await serveTls();
  const logins: unknown[] = [];
  const proxy = createServer(echo).on('connect', (request, client) => {
    logins.push(request.headers['proxy-authorization']);
    const upstream = connect(Number(new URL(url).port), '127.0.0.1', () => client.write('HTTP/1.1 200 OK\r\n\r\n'));
    pipeline(client, upstream, client, () => {});
  });
  const proxy_port = Number(new URL(await listen(proxy)).port);
  const { call } = await scratchMinion(
    {},
    { proxy_host: '127.0.0.1', proxy_port, proxy_username: 'u', proxy_password: 'p' },
  );
  const plain = await serve((_, response) => response.end('{}'));
  expect((await call('http.query', `${plain}/a?b`, keywords({ decode: true }))).dict.url).toBe(`${plain}/a?b`);
  expect(await call('http.query', url, keywords({ ca_bundle: cert }))).toEqual({ body: 'hello' });
  expect(await call('http.query', url)).toEqual({ error: expect.stringContaining('self-signed') });
  expect(logins).toEqual(['Basic dTpw', 'Basic dTpw']);
});

test('TLS is verified unless told otherwise', { tags: 'openssl' }, async () => {
  const { root, call, state } = await scratchMinion();
  const { url, cert } = await serveTls();
  const args = { name: join(root, 'file'), source: `${url}/file`, skip_verify: true };
  expect([(await state('file.managed', args)).comment, existsSync(args.name)]).toEqual([
    expect.stringContaining('self-signed'),
    false,
  ]);
  expect((await state('file.managed', { ...args, verify_ssl: false })).result).toBe(true);
  expect(await call('http.query', url)).toEqual({ error: expect.stringContaining('self-signed') });
  expect(await call('http.query', url, keywords({ ca_bundle: cert }))).toEqual({ body: 'hello' });
});

test('a query sends its parameters, form and login', async () => {
  const { call } = await scratchMinion();
  const args = { method: 'post', params: { q: 'a b&c' }, data: { n: 1 }, username: 'u', password: 'p', decode: true };
  const { dict } = await call('http.query', await serve(echo), keywords(args));
  expect(dict).toEqual({ method: 'POST', url: '/?q=a+b%26c', body: 'n=1', login: 'Basic dTpw' });
});

test('a login does not follow a redirect to another server', async () => {
  const { call } = await scratchMinion();
  const location = await serve(echo);
  const url = await serve((_, response) => response.writeHead(302, { location }).end());
  expect(
    (await call('http.query', url, keywords({ username: 'u', password: 'p', decode: true }))).dict.login,
  ).toBeNull();
});

test.each<[string, RequestListener, string]>([
  [
    'breaks off',
    (_, response) => response.writeHead(200, { 'content-length': 99 }).write('part', () => response.destroy()),
    'aborted',
  ],
  ['stalls', (_, response) => response.write('part'), 'timed out'],
  ['redirects for ever', (_, response) => response.writeHead(302, { location: '/' }).end(), 'redirects'],
  [
    'redirects to a local file',
    (_, response) => response.writeHead(302, { location: 'file:///none' }).end(),
    'not an http',
  ],
])('a download that %s leaves the old file, and shows no password', async (_what, listener, cause) => {
  const { root, state } = await scratchMinion({ file: 'old' }, { http_request_timeout: 1 });
  const source = (await serve(listener)).replace('//', '//ann:hunter2@');
  const { comment } = await state('file.managed', { name: join(root, 'file'), source, skip_verify: true });
  expect(comment).toContain(cause);
  expect([comment.includes('hunter2'), readFileSync(join(root, 'file'), 'utf8')]).toEqual([false, 'old']);
});

test('use_etag fetches the body once', async () => {
  const { root, state } = await scratchMinion();
  const statuses: number[] = [];
  const source = await serve(({ headers }, response) => {
    statuses.push(headers['if-none-match'] === '"1"' ? 304 : 200);
    response.writeHead(statuses.at(-1), { etag: '"1"' }).end('body');
  });
  const args = { name: join(root, 'file'), source, use_etag: true };
  await state('file.managed', args);
  expect([(await state('file.managed', args)).changes, statuses]).toEqual([{}, [200, 304]]);
});

test('a state waits for its status, and its preview sends nothing', async () => {
  const { state } = await scratchMinion();
  let requests = 0;
  const name = await serve((_, response) => response.writeHead(++requests < 3 ? 503 : 200).end());
  const args = { name, status: 200, request_interval: 0 };
  expect([(await state('http.wait_for_successful_query', { ...args, test: true })).result, requests]).toEqual([
    null,
    0,
  ]);
  expect(await state('http.query', args)).toMatchObject({ result: false, comment: 'Status 200 was not found.' });
  expect(await state('http.wait_for_successful_query', args)).toMatchObject({
    result: true,
    comment: 'Status 200 was found.',
  });
});

test('file.cached downloads once, and file.not_cached forgets it', async () => {
  const { call, state } = await scratchMinion();
  let requests = 0;
  const name = await serve((_, response) => response.end(++requests === 1 ? '' : 'fetched again'));
  const args = { name, source_hash: 'd41d8cd98f00b204e9800998ecf8427e' };
  expect([(await state('file.cached', { ...args, test: true })).result, requests]).toEqual([null, 0]);
  await state('file.cached', args);
  expect([(await state('file.cached', args)).changes, requests]).toEqual([{}, 1]);
  expect((await state('file.not_cached', { name })).changes).toEqual({ deleted: true });
  expect(await call('cp.is_cached', name)).toBe('');
});

test('an archive is downloaded once, not for a preview, and not extracted with a wrong hash', async () => {
  const { root, state } = await scratchMinion({ 'app/file': 'text' });
  const bytes = execFileSync('tar', ['-czf', '-', '-C', root, 'app']);
  let requests = 0;
  const url = await serve((_, response) => response.end(bytes, () => requests++));
  const args = {
    name: join(root, 'out'),
    source: `${url}/app.tgz?v=1`,
    source_hash: createHash('sha256').update(bytes).digest('hex'),
  };
  expect((await state('archive.extracted', { ...args, source_hash: '0'.repeat(64) })).comment).toContain(
    'does not match',
  );
  expect([(await state('archive.extracted', { ...args, test: true })).result, existsSync(args.name)]).toEqual([
    null,
    false,
  ]);
  expect((await state('archive.extracted', args)).changes.extracted_files).toEqual(['app', 'app/file']);
  expect([(await state('archive.extracted', args)).changes, requests]).toEqual([{}, 2]);
});

test('a token in a header does not follow a redirect to another server', async () => {
  const { call } = await scratchMinion();
  const location = await serve(({ headers }, response) => response.end(`${headers['x-token']} ${headers.accept}`));
  const url = await serve((_, response) => response.writeHead(302, { location }).end());
  const header_dict = { 'X-Token': 'sesame', Accept: 'text/plain' };
  expect(await call('http.query', url, keywords({ header_dict }))).toEqual({ body: 'undefined text/plain' });
});

test('with test, nothing is sent but to test_url', async () => {
  const { call } = await scratchMinion();
  const asked: unknown[] = [];
  const url = await serve((request, response) => response.end(String(asked.push(request.url))));
  expect(await call('http.query', `${url}/real`, keywords({ test: true }))).toEqual({});
  await call('http.query', `${url}/real`, keywords({ test: true, test_url: `${url}/trial` }));
  expect(asked).toEqual(['/trial']);
});

test('the body and headers may come from rendered files, and the answer may go to one', async () => {
  const { root, call } = await scratchMinion({ data: 'n={{ n }}', headers: 'Authorization: key {{ n }}' });
  const [data_file, header_file, text_out] = ['data', 'headers', 'out'].map((name) => join(root, name));
  const rendering = { data_render: true, data_renderer: 'jinja', header_render: true, template_dict: { n: 7 } };
  const form = { method: 'POST', formdata: true, formdata_fieldname: 'upload' };
  await call('http.query', await serve(echo), keywords({ data_file, header_file, text_out, ...rendering, ...form }));
  expect(JSON.parse(readFileSync(text_out, 'utf8'))).toMatchObject({
    login: 'key 7',
    body: expect.stringMatching(/name="upload".*\r\n\r\nn=7/s),
  });
});
