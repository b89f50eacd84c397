import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { readIfPresent } from '@saltern/disk';
import { expect, onTestFinished, test, vi } from 'vitest';
import { eventually } from '../support/fleet.ts';
import { scratchRepository } from '../support/git.ts';
import { scratchFolder } from '../support/scratch.ts';
import { served } from './served.ts';

const SECRET = `p@ss w'rd$${process.pid}`;

/** The command lines of the processes that work on this port. */
const commandLinesWith = (port) =>
  readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .map((pid) => {
      try {
        return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
      } catch {
        return '';
      }
    })
    .filter((line) => line.includes(`127.0.0.1:${port}/`));

/** Serves a repository's files on loopback, to the user `salt`. */
async function httpRemote(repository) {
  const remote = { mode: 'up', commandLines: [], logins: [] };
  const server = createServer((request, response) => {
    const login = atob(request.headers.authorization?.slice('Basic '.length) ?? '');
    if (login) remote.logins.push(login);
    if (request.url.includes('info/refs')) remote.commandLines.push(...commandLinesWith(remote.port));
    if (remote.mode === 'hanging') return;
    if (remote.mode === 'down') return response.writeHead(503).end();
    if (remote.movedTo) return response.writeHead(302, { location: `${remote.movedTo}${request.url.slice(2)}` }).end();
    if (login !== `salt:${SECRET}`) return response.writeHead(401, { 'www-authenticate': 'Basic' }).end();
    const content = readIfPresent(join(repository.folder, request.url.slice(2).split('?')[0]));
    response.writeHead(content ? 200 : 404).end(content);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  repository.git(['update-server-info']);
  const { port } = server.address();
  return Object.assign(remote, { port, url: `http://127.0.0.1:${port}/r` });
}

const LOGIN = { gitfs_user: 'salt', gitfs_password: SECRET, gitfs_insecure_auth: true };

test.each([
  ['options', (url) => ({ ...LOGIN, gitfs_remotes: [url] })],
  ['the URL', (url) => ({ gitfs_remotes: [url.replace('//', `//salt:${encodeURIComponent(SECRET)}@`)] })],
])('a password in %s reaches the server, and no command line, log or file', async (_where, settingsFor) => {
  const remote = await httpRemote(scratchRepository({ master: { f: 'private' } }));
  const { text, update, logged, settings } = await served(settingsFor(remote.url));
  expect(await text('f')).toBe('private');
  remote.mode = 'down';
  await update();
  expect([remote.commandLines.length > 0, logged.length]).toEqual([true, 1]);
  const kept = readdirSync(settings.root_dir, { recursive: true, withFileTypes: true }).filter((entry) =>
    entry.isFile(),
  );
  const everything = [
    ...remote.commandLines,
    ...logged,
    ...kept.map(({ parentPath, name }) => readFileSync(join(parentPath, name))),
  ];
  for (const spelling of [SECRET, encodeURIComponent(SECRET)]) expect(everything.join()).not.toContain(spelling);
});

test('a server that redirects does not pass the password on', async () => {
  const repository = scratchRepository({ master: { f: '' } });
  const [first, second] = [await httpRemote(repository), await httpRemote(repository)];
  first.movedTo = second.url;
  const { logged } = await served({ ...LOGIN, gitfs_remotes: [first.url] });
  expect([second.commandLines.length + first.commandLines.length > 0, second.logins]).toEqual([true, []]);
  expect(logged).toEqual([expect.stringContaining('Nothing of it is served')]);
});

test('a remote that is down or hangs leaves the last good tree, one warning each, and no process', async () => {
  const remote = await httpRemote(scratchRepository({ master: { f: 'good' } }));
  const { settings } = await served({ ...LOGIN, gitfs_remotes: [remote.url] });
  remote.mode = 'hanging';
  const again = { ...LOGIN, gitfs_remotes: [remote.url], root_dir: settings.root_dir };
  const impatient = await served({ ...again, git_timeout: 0.5 });
  expect(impatient.logged).toEqual([
    `Cannot fetch ${remote.url}: nothing came from it for 0.5 seconds. Its last good tree stays in service.`,
  ]);
  await eventually(() => commandLinesWith(remote.port).length === 0);

  remote.mode = 'down';
  const { text, update, logged } = await served(again);
  expect([await update(), await text('f')]).toEqual([['failed'], 'good']);
  remote.mode = 'up';
  expect(await update()).toEqual(['same']);
  expect(logged).toEqual([expect.stringMatching(/503.*last good tree/), `${remote.url} can be fetched again`]);
});

test('ssh is given the key, and its passphrase when it asks for that', { tags: 'ssh-keygen' }, async () => {
  const repository = scratchRepository({ master: { f: 'over ssh' } });
  const { port } = await httpRemote(repository);
  // In place of a server: it unlocks the key as ssh would, and runs the command here.
  const bin = scratchFolder({
    ssh: `#!/bin/sh
      printf '%s\\n' "$@" > ROOT/arguments
      ! "$SSH_ASKPASS" 'Are you sure you want to continue connecting?' >&2 || exit 1
      ssh-keygen -y -P "$("$SSH_ASKPASS" "Enter passphrase for key '$2': ")" -f "$2" > /dev/null || exit 255
      for command; do :; done; exec sh -c "$command"`,
  });
  chmodSync(join(bin, 'ssh'), 0o755);
  const key = join(bin, "deploy's key");
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-a', '1', '-N', SECRET, '-f', key]);
  onTestFinished(() => vi.unstubAllEnvs());
  vi.stubEnv('PATH', `${bin}:${process.env.PATH}`);
  const remoteWith = (passphrase) => ({
    gitfs_remotes: [
      {
        [`ssh://git@127.0.0.1:${port}${repository.folder}`]: [
          { privkey: key },
          { pubkey: `${key}.pub` },
          { passphrase },
        ],
      },
    ],
  });
  expect(await (await served(remoteWith(SECRET))).text('f')).toBe('over ssh');
  expect(readFileSync(join(bin, 'arguments'), 'utf8')).not.toContain(SECRET);
  expect((await served(remoteWith('mistaken'))).logged).toEqual([expect.stringContaining('incorrect passphrase')]);
});
