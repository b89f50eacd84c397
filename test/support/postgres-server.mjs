// A throwaway PostgreSQL from the machine's own package, for tests, fault runs and benchmarks.
import { execFile, execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import pg from 'pg';
import { freePorts } from '../../scripts/free-ports.mjs';

const INSTALLED = '/usr/lib/postgresql';
const VERSION = (existsSync(INSTALLED) ? readdirSync(INSTALLED) : [])
  .filter((version) => existsSync(join(INSTALLED, version, 'bin/initdb')))
  .sort((a, b) => b - a)[0];

export const hasPostgres = VERSION !== undefined;
export const PASSWORD = 'correct-horse';

const program = (name) => join(INSTALLED, VERSION, 'bin', name);

/** PostgreSQL refuses to run as root. */
function unprivileged() {
  if (process.getuid() !== 0) return {};
  const [uid, gid] = ['-u', '-g'].map((flag) => Number(execFileSync('id', [flag, 'nobody'])));
  return { uid, gid };
}

function signalIfThere(pid, signal) {
  try {
    process.kill(pid, signal);
  } catch {
    // It ended by itself.
  }
}

/** Each of its processes leads a group of its own. The first is stopped meanwhile, so that it starts no more. */
function signalAll(pid, signal) {
  signalIfThere(pid, 'SIGSTOP');
  for (const child of readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8').match(/\d+/g) ?? [])
    signalIfThere(Number(child), signal);
  signalIfThere(pid, signal);
}

/** Runs one statement on a connection of its own, and gives the rows. */
export async function askPostgres(url, text, values) {
  const client = new pg.Client({ connectionString: url }).on('error', () => {});
  await client.connect();
  try {
    return (await client.query(text, values)).rows;
  } finally {
    await client.end();
  }
}

/**
 * Starts a server on loopback. Its databases sort text as English does, which the store must not notice. Unless it is
 * `durable` it never syncs, which loses nothing when only its processes die.
 */
export async function startPostgres({ durable = false } = {}) {
  const user = unprivileged();
  const folder = mkdtempSync(join(tmpdir(), 'saltern-postgres-'));
  if (user.uid) chownSync(folder, user.uid, user.gid);
  const [data, passwordFile] = [join(folder, 'data'), join(folder, 'password')];
  writeFileSync(passwordFile, PASSWORD);
  if (user.uid) chownSync(passwordFile, user.uid, user.gid);
  const options = { ...user, cwd: folder, env: { PATH: process.env.PATH } };
  const collation = VERSION >= 15 ? ['--locale-provider=icu', '--icu-locale=en'] : [];
  const access = ['--username=saltern', '--auth=scram-sha-256', `--pwfile=${passwordFile}`];
  await promisify(execFile)(
    program('initdb'),
    ['--no-sync', '--encoding=UTF8', '--locale=C', ...collation, ...access, data],
    options,
  );

  const port = await freePorts();
  const urlOf = (database) => `postgres://saltern:${PASSWORD}@127.0.0.1:${port}/${database}`;
  const settings = {
    port,
    listen_addresses: '127.0.0.1',
    unix_socket_directories: '',
    // Kept in its own folder, so that a killed server leaves nothing in /dev/shm.
    dynamic_shared_memory_type: 'mmap',
    ...(!durable && { fsync: 'off', shared_buffers: '32MB' }),
  };
  const flags = Object.entries(settings).flatMap(([name, value]) => ['-c', `${name}=${value}`]);
  let running;
  let databases = 0;
  const isRunning = () => running?.exitCode === null && running.signalCode === null;
  const signal = (name) => isRunning() && signalAll(running.pid, name);
  const killAtExit = () => signal('SIGKILL');
  process.on('exit', killAtExit);

  async function end(how) {
    if (!isRunning()) return;
    const exited = once(running, 'exit');
    how();
    await exited;
  }

  const server = {
    port,
    /** The URL of a database that is there from the start. */
    url: urlOf('postgres'),
    get pid() {
      return running.pid;
    },

    /** The URL of a new, empty database. */
    async newDatabase(how = '') {
      const name = `store${++databases}`;
      await askPostgres(server.url, `create database ${name} ${how}`);
      return urlOf(name);
    },

    /** Resolves once it answers. Just after a kill it refuses to start until the old processes are gone. */
    async start() {
      let said = '';
      for (const giveUpAt = Date.now() + 60_000; Date.now() < giveUpAt; await sleep(50)) {
        if (!isRunning()) {
          running = spawn(program('postgres'), ['-D', data, ...flags], {
            ...options,
            stdio: ['ignore', 'ignore', 'pipe'],
          });
          running.stderr.on('data', (text) => {
            said = `${said}${text}`.slice(-2000);
          });
        }
        if (await askPostgres(server.url, 'select 1').catch(() => false)) return;
      }
      throw new Error(`PostgreSQL did not start:\n${said}`);
    },

    /** An orderly shutdown that ends all sessions. */
    stop: () =>
      end(() => {
        signal('SIGCONT');
        running.kill('SIGINT');
      }),
    kill: () => end(() => signal('SIGKILL')),
    restart: () => server.stop().then(server.start),
    freeze: () => signal('SIGSTOP'),
    thaw: () => signal('SIGCONT'),

    async remove() {
      await end(() => {
        signal('SIGCONT');
        running.kill('SIGQUIT');
      });
      process.off('exit', killAtExit);
      rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
    },
  };
  await server.start();
  return server;
}
