import { currentUser, type KeyEntry, MasterSocket } from '@saltern/client';
import { isValidMinionId } from '@saltern/config';
import { fingerprintOf, isPublicKey } from '@saltern/keys';
import { describeError, type Mapping, mapping, str, UserError, type Value } from '@saltern/values';
import PQueue from 'p-queue';
import type { Hosts } from '../caller/hosts.ts';
import { assignments, type RemoteShell } from '../client/shell.ts';
import type { RosterHost } from '../roster/host.ts';
import { install, SALTERN } from './install.ts';
import type { Joined, JoinOrder } from './join.ts';

export { kindOfPackage } from './install.ts';

interface EnrollOptions {
  /** The master's addresses, as the hosts reach it. */
  readonly masters?: readonly string[];
  readonly package?: string;
  /** Another key that the master has accepted or rejected for the id gives way. */
  readonly replacesKey?: boolean;
  /** A host that is a minion under another id takes the roster's. */
  readonly renames?: boolean;
  readonly waitSeconds: number;
}

const TRIES_AGAINST_A_PENDING_KEY = 5;

const START = `if [ -d /run/systemd/system ]; then
  [ -e /lib/systemd/system/saltern-minion.service ] || [ -e /usr/lib/systemd/system/saltern-minion.service ] ||
    ${SALTERN} service install minion || fail
  systemctl daemon-reload && systemctl enable saltern-minion && systemctl restart saltern-minion
else
  echo "without systemd"
  [ -z "$pid" ] || kill "$pid"
  for second in 1 2 3 4 5 6 7 8 9 10; do [ -n "$pid" ] && [ -d "/proc/$pid" ] && sleep 1; done
  ${SALTERN} minion --saltfile '' --daemon
fi`;

/** The address that ssh came from, as sshd tells the login. sudo clears its environment, so this is read before. */
async function addressSeenBy(hosts: Hosts, host: RosterHost): Promise<string> {
  const ask = (shell: RemoteShell) => shell.run('echo "from $SSH_CONNECTION"', 'being looked at');
  const address = /^from ([\da-f.:]+) /m.exec(await hosts.withShell(host, ask, { isRaw: true }))?.[1];
  if (address === undefined) throw new UserError("The master's address is not known. Give it with --master");
  return address;
}

class Enrolment {
  constructor(
    private readonly hosts: Hosts,
    private readonly socket: MasterSocket,
    private readonly masterFinger: string,
    private readonly options: EnrollOptions,
  ) {}

  async enroll(host: RosterHost): Promise<Mapping> {
    const { hosts, options } = this;
    const { id } = host;
    if (!isValidMinionId(id)) throw new UserError("This cannot be a minion's id");
    const { bus_port, interface: listening } = hosts.options.config.settings;
    const master = [
      ...(options.masters ?? [/^(0\.0\.0\.0|::)$/.test(listening) ? await addressSeenBy(hosts, host) : listening]),
    ];
    const known = options.replacesKey ? undefined : await this.keyOf(id);
    if (known?.status === 'rejected') throw inTheWay(known);
    const settings = { id, master, bus_port, master_finger: this.masterFinger };

    return hosts.withShell(host, async (shell) => {
      const installed = await install(shell, hosts, options.package);
      const found = await this.join(shell, { settings, onlyLooks: true });
      if (known?.status === 'accepted' && known.publicKey !== found.publicKey) throw inTheWay(known);
      if (!options.renames) await this.refuseRenaming(id, found);
      const { publicKey, hasChanged, pid } = await this.join(shell, { settings });
      await this.accept(id, publicKey);
      const isEnrolled = !installed && !hasChanged && (await this.answers(id, 0));
      const comment = isEnrolled ? 'Already enrolled' : await this.start(shell, settings, pid);
      const former = options.renames ? await this.forgetFormerIds(id, { ...found, publicKey }) : {};
      return mapping({ installed, master, key: fingerprintOf(publicKey), ...former, comment });
    });
  }

  private async start(
    shell: RemoteShell,
    { id, master, bus_port }: JoinOrder['settings'],
    pid?: number,
  ): Promise<string> {
    const { waitSeconds } = this.options;
    const started = await shell.run(assignments({ pid: pid?.toString() }) + START);
    if (await this.answers(id, waitSeconds))
      return started.includes('without systemd')
        ? 'Enrolled, but the host has no systemd to start the minion at boot'
        : 'Enrolled';
    throw new UserError(`The minion is installed and accepted, but has not answered in ${waitSeconds} seconds`, {
      hint: `Can it reach ${master.join(', ')} on port ${bus_port}? '${SALTERN} doctor' there says why not.`,
    });
  }

  private async join(shell: RemoteShell, order: JoinOrder): Promise<Joined> {
    const script = `${assignments({ order: JSON.stringify(order) })}${SALTERN} ssh-host join "$order"`;
    const joined: Partial<Joined> = JSON.parse(
      /^\{.*\}$/m.exec(await shell.run(script, 'making its key'))?.[0] ?? '{}',
    );
    const { publicKey, hasChanged, pid, id } = joined;
    if (typeof publicKey !== 'string' || !isPublicKey(publicKey)) throw new UserError('The host gave no key');
    return {
      publicKey,
      hasChanged: hasChanged === true,
      pid,
      id: typeof id === 'string' && isValidMinionId(id) ? id : undefined,
    };
  }

  /** Those under other ids that have the host's key, or the id that it says it has. */
  private async formerKeys(id: string, host: Joined): Promise<KeyEntry[]> {
    return (await this.socket.collect('listKeys', {})).filter(
      ({ minion, publicKey, status }) =>
        minion !== id && /^(accepted|pending)$/.test(status) && (publicKey === host.publicKey || minion === host.id),
    );
  }

  private async refuseRenaming(id: string, host: Joined): Promise<void> {
    const accepted = (await this.formerKeys(id, host)).find(({ status }) => status === 'accepted');
    const former = accepted?.minion ?? (host.pid === undefined ? undefined : host.id);
    if (former === undefined || former === id) return;
    throw new UserError(`The host is already the minion '${former}', or a copy of it`, {
      hint: `To call it '${id}' from now on, add --rename. On a copy, remove its key and its id first.`,
    });
  }

  /** Only once it has answered, which shows that the key is its own. An id that it merely claims keeps its key. */
  private async forgetFormerIds(id: string, host: Joined): Promise<{ deleted?: string[]; warning?: string }> {
    const former = await this.formerKeys(id, host);
    const keys = former.filter(({ publicKey }) => publicKey === host.publicKey);
    if (keys.length > 0) await this.socket.collect('changeKeys', { action: 'delete', keys, user: currentUser() });
    const other = former.find((key) => !keys.includes(key));
    return {
      deleted: keys.length > 0 ? keys.map(({ minion }) => minion) : undefined,
      warning:
        other &&
        `The master has another key for '${other.minion}'. If that was this host's, delete it with salt-key -d.`,
    };
  }

  private async keyOf(id: string): Promise<KeyEntry | undefined> {
    return (await this.socket.collect('listKeys', {})).find(
      ({ minion, status }) => minion === id && status !== 'denied',
    );
  }

  /** This very key. Any other that waits under the id is deleted, and its holder may offer it again meanwhile. */
  private async accept(minion: string, publicKey: string): Promise<void> {
    const { socket } = this;
    for (let tries = 0; tries < TRIES_AGAINST_A_PENDING_KEY; tries++) {
      const known = await this.keyOf(minion);
      const isSame = known?.publicKey === publicKey;
      if (isSame && known.status === 'accepted') return;
      if (known && known.status !== 'pending' && !this.options.replacesKey) throw inTheWay(known);
      if (known && !isSame)
        await socket.collect('changeKeys', { action: 'delete', keys: [known], user: currentUser() });
      if (await socket.ask('importKeys', { keys: [{ minion, publicKey, status: 'accepted' }], user: currentUser() }))
        return;
    }
    throw new UserError('Another machine keeps offering its key under this id');
  }

  private async answers(minion: string, queueOfflineSeconds: number): Promise<boolean> {
    const calls = [{ fun: 'test.ping', args: [], kwargs: new Map() }];
    const job = {
      target: [minion],
      targetType: 'list',
      calls,
      compound: false,
      user: currentUser(),
      queueOfflineSeconds,
    };
    const updates = await this.socket.collect('submit', { job, watch: true });
    return updates.some((update) => update.type === 'target' && update.retcode !== undefined);
  }
}

const inTheWay = ({ status, publicKey }: KeyEntry): UserError =>
  new UserError(
    `The master has ${status} ${status === 'accepted' ? 'another' : 'a'} key for this id: ${fingerprintOf(publicKey)}`,
    {
      hint: "To put this host's key in its place, add --replace-key.",
    },
  );

/** Makes minions of these hosts, and reports on each as it ends. False if any has failed. */
export async function enrollAll(
  hosts: Hosts,
  targets: readonly RosterHost[],
  options: EnrollOptions,
  report: (id: string, outcome: Value) => void,
): Promise<boolean> {
  const { sock_dir, ssh_max_procs } = hosts.options.config.settings;
  const socket = new MasterSocket(sock_dir);
  const asked = { fun: 'key.finger_master', kind: 'wheel', args: [], kwargs: new Map(), user: currentUser() } as const;
  const finger = /([\da-f]{2}:){31}[\da-f]{2}/.exec(str((await socket.ask('runner', asked)).value))?.[0];
  if (!finger) throw new Error('The master gave no fingerprint');
  const enrolment = new Enrolment(hosts, socket, finger, options);
  let allWell = true;
  const fail = (error: unknown): string => {
    allWell = false;
    return `ERROR: ${describeError(error)}`;
  };
  const tasks = targets.map((host) => async () => report(host.id, await enrolment.enroll(host).catch(fail)));
  await new PQueue({ concurrency: ssh_max_procs }).addAll(tasks);
  return allWell;
}
