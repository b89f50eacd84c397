import { type ChildProcess, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { closeSync, existsSync, fstatSync, openSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { freemem } from 'node:os';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import type { Duplex, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { messageOf, UserError } from '@saltern/values';
import { leaksOf, mountsOf, pointsToCopy } from './mounts.ts';
import { AWAIT_BOOT, BOOT, BUILD, KEEP, KILLED_FIRST } from './scripts.ts';

/** By their files in /proc, with the flags of nsenter. */
const NAMESPACES = { user: 'user', mnt: 'mount', pid: 'pid', net: 'net', uts: 'uts', ipc: 'ipc', cgroup: 'cgroup' };
const DROPPED = '-sys_time,-sys_module,-sys_boot,-sys_rawio';
const PATH = '/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin';
const SYSTEMD = ['/usr/lib/systemd/systemd', '/lib/systemd/systemd'];
/** Where slirp4netns answers for the host's name servers. */
const FORWARDED_NAMESERVER = '10.0.2.3';

export interface CopyOptions {
  readonly hostname: string;
  readonly fqdn: string;
  readonly hasNetwork: boolean;
}

export interface Ran {
  readonly status: number | null;
  readonly stdout: string;
  readonly stderr: string;
}

const refusal = (cause: string): UserError =>
  new UserError(`No safe copy of this host can be made, so nothing was applied: ${cause.trim()}`);

/** systemd takes over the cgroup that it starts in, so it needs a new one. */
function newCgroup(): string {
  const mount = mountsOf('self').find(({ type }) => type === 'cgroup2');
  const own = /^0::(.*)$/m.exec(readFileSync('/proc/self/cgroup', 'utf8'))?.[1];
  if (!mount || own === undefined) throw refusal('systemd needs cgroup2, which is not mounted.');
  return join(mount.point, own, `saltern-test-${randomUUID()}`);
}

/** In a container, its limit counts. */
const freeBytes = (): number => Math.min(freemem(), process.constrainedMemory() || Infinity);

/** Each user and group is itself in the copy. */
function mapIds(pid: number): void {
  for (const name of ['uid_map', 'gid_map']) {
    const own = readFileSync(`/proc/self/${name}`, 'utf8');
    writeFileSync(`/proc/${pid}/${name}`, own.replace(/^ *(\d+) +\d+ +(\d+)$/gm, '$1 $1 $2'));
  }
}

/** A throwaway copy of this host, with its own files, processes, users' powers and network. */
export class HostCopy {
  /** They are held open, since the number of a process that has ended may be given to one of the host. */
  readonly #namespaces = new Map<string, number>();
  readonly #helpers: { child: ChildProcess; ended: Promise<unknown> }[] = [];

  /** Throws a `UserError` if any part of the isolation cannot be had. `close` is due either way. */
  async start({ hostname, fqdn, hasNetwork }: CopyOptions): Promise<void> {
    if (process.platform !== 'linux' || process.geteuid?.() !== 0) throw refusal('it takes root on Linux.');
    const [systemd, hostMounts] = [SYSTEMD.find(existsSync), mountsOf('self')];
    const env = {
      ...{ BUILD, BOOT, DROPPED, NAME: hostname, FQDN: fqdn, SYSTEMD: systemd ?? '' },
      FREE_KB: String(Math.floor(freeBytes() / 1024)),
      CGROUP: systemd ? newCgroup() : '',
      NAMESERVER: hasNetwork ? FORWARDED_NAMESERVER : '127.0.0.1',
    };
    const keeper = this.#startHelper(['sh', '-c', KEEP, 'sh', ...pointsToCopy(hostMounts)], env);
    const pid = Number(await keeper.nextLine());
    try {
      this.#hold(pid);
      for (const point of leaksOf(mountsOf(pid), hostMounts)) throw new Error(`${point} would be the host's own.`);
      mapIds(pid);
    } catch (error) {
      throw refusal(messageOf(error));
    }
    keeper.channel.write('\n');
    await keeper.nextLine();
    if (hasNetwork) await this.#connect();
    const booted = await this.run(['sh', '-c', systemd ? AWAIT_BOOT : 'true']);
    if (booted.status !== 0) throw refusal(`it did not boot. ${booted.stderr}`);
  }

  /** In the folder that this process is in. It has no terminal, and nothing of this process's environment. */
  async run(argv: readonly string[], input = ''): Promise<Ran> {
    const entering = Object.entries(NAMESPACES).map(([name, flag]) => `--${flag}=${this.#pathOf(name)}`);
    // A shell forks in place of nsenter, which would stop for good when its child is stopped, as in a shutdown.
    const forking = ['--no-fork', '--', 'sh', '-c', `(${KILLED_FIRST}; exec "$@"); exit $?`, 'sh'];
    const inside = ['setpriv', '--bounding-set', DROPPED, 'env', '-C', process.cwd(), ...argv];
    const env = { PATH, HOME: '/root', USER: 'root', LANG: 'C.UTF-8' };
    const child = spawn('nsenter', [...entering, ...forking, ...inside], { env, detached: true });
    child.stdin.on('error', () => {}).end(input);
    const [stdout, stderr, [status]] = await Promise.all([
      text(child.stdout),
      text(child.stderr),
      once(child, 'close'),
    ]);
    return { status, stdout, stderr };
  }

  /** Ends every process of the copy, and with them its files. */
  async close(): Promise<void> {
    for (const descriptor of this.#namespaces.values()) closeSync(descriptor);
    this.#namespaces.clear();
    for (const { child } of this.#helpers) child.stdin?.destroy();
    await Promise.all(this.#helpers.map(({ ended }) => ended));
  }

  #pathOf(namespace: string): string {
    const descriptor = this.#namespaces.get(namespace);
    if (descriptor === undefined) throw new UserError('The copy of the host has ended');
    return `/proc/${process.pid}/fd/${descriptor}`;
  }

  #hold(pid: number): void {
    for (const name of Object.keys(NAMESPACES)) {
      const descriptor = openSync(`/proc/${pid}/ns/${name}`, 'r');
      this.#namespaces.set(name, descriptor);
      if (fstatSync(descriptor).ino === statSync(`/proc/self/ns/${name}`).ino)
        throw new Error(`it has no ${name} namespace of its own.`);
    }
  }

  /** Its packets leave as a program's connections, so neither the host's firewall nor its interfaces are changed. */
  async #connect(): Promise<void> {
    const flags = ['--configure', '--mtu=65520', '--disable-host-loopback', '--exit-fd=0', '--ready-fd=3'];
    const script = 'exec slirp4netns "$@"';
    const slirp = this.#startHelper([
      'sh',
      '-c',
      script,
      'sh',
      ...flags,
      '--netns-type=path',
      this.#pathOf('net'),
      'tap0',
    ]);
    await slirp.nextLine();
  }

  /** A program that ends when its input closes, and speaks on descriptor 3. Ctrl-C does not reach it. */
  #startHelper([program = '', ...args]: readonly string[], env = {}) {
    const child = spawn(program, args, {
      env: { ...env, PATH },
      detached: true,
      stdio: ['pipe', 'ignore', 'pipe', 'pipe'],
    });
    this.#helpers.push({ child, ended: once(child, 'exit') });
    const [channel, complaints] = [child.stdio[3] as Duplex, text(child.stderr as Readable)];
    const lines = createInterface({ input: channel.on('error', () => {}) })[Symbol.asyncIterator]();
    async function nextLine(): Promise<string> {
      const { done, value } = await lines.next();
      if (!done) return value;
      child.stdin?.destroy();
      throw refusal(await complaints);
    }
    return { channel, nextLine };
  }
}
