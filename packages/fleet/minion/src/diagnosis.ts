import { accessSync, constants } from 'node:fs';
import type { Connection } from '@saltern/bus';
import { type Logger, type MinionConfig, minionDaemonOf } from '@saltern/config';
import { makePrivateFolder } from '@saltern/disk';
import { fingerprintOf, loadIdentity } from '@saltern/keys';
import { describeError, str, UserError } from '@saltern/values';
import { assembleMinion } from './assemble.ts';
import { Failover } from './remote/failover.ts';
import { nameOf } from './remote/masters.ts';

export interface Finding {
  readonly step: string;
  readonly passed: boolean;
  readonly text: string;
}

const SIGN_IN_TIMEOUT_SECONDS = 10;
const SALT_PORTS = [4505, 4506];

/** A session with the first master that gives one, after a finding for each master. One that fails stops nothing. */
async function* tryMasters(failover: Failover): AsyncGenerator<Finding, Connection | undefined> {
  const { masters } = failover;
  const isOnly = masters.length === 1;
  let kept: Connection | undefined;
  for (const master of masters) {
    const named = (text: string): string => (isOnly ? text : `${nameOf(master)}: ${text}`);
    try {
      const { connection } = await failover.signInAt(master, { role: 'call' });
      if (kept) connection.close();
      kept ??= connection;
      yield { step: 'sign-in', passed: true, text: named('the master accepts this key') };
    } catch (error) {
      const hint = SALT_PORTS.includes(master.port) ? ` ${master.port} is Salt's port; Saltern's is 'bus_port'.` : '';
      yield { step: 'sign-in', passed: false, text: named(describeError(error) + hint) };
    }
  }
  return kept;
}

/** Takes the steps up to the first that fails, and tells whether all passed. */
async function* take(steps: Record<string, () => string | Promise<string>>): AsyncGenerator<Finding, boolean> {
  for (const [step, work] of Object.entries(steps)) {
    try {
      yield { step, passed: true, text: await work() };
    } catch (error) {
      yield { step, passed: false, text: describeError(error) };
      return false;
    }
  }
  return true;
}

/** The steps that a daemon takes to join, up to the first that fails. Like a daemon, it leaves its key with the master. */
export async function* diagnose(config: MinionConfig, log: Logger): AsyncGenerator<Finding> {
  const { settings } = config;
  const openFailover = (): Failover => new Failover({ ...settings, auth_timeout: SIGN_IN_TIMEOUT_SECONDS });
  const isFit = yield* take({
    config() {
      if (settings.file_client === 'local')
        throw new UserError("'file_client' is local, so this minion uses no master");
      return `${settings.config_dir}: id ${settings.id}, master ${openFailover().masters.map(nameOf).join(', then ')}`;
    },
    folders() {
      for (const folder of [settings.pki_dir, settings.data_dir, settings.cachedir, settings.sock_dir]) {
        accessSync(makePrivateFolder(folder), constants.W_OK);
      }
      return `writable under ${settings.root_dir}`;
    },
    grains: async () => `${(await assembleMinion({ config, log }).grains.current()).size} found`,
    key: () => fingerprintOf(loadIdentity(settings.pki_dir).publicKey),
  });
  if (!isFit) return;
  const failover = openFailover();
  const connection = yield* tryMasters(failover);
  if (!connection) return;
  try {
    yield* take({
      async pillar() {
        const { pillar } = await connection.request('pillar', { mode: 'once', pillarenv: settings.pillarenv });
        const errors = pillar.get('_errors');
        if (errors) throw new UserError([errors].flat().map(str).join('; '));
        return 'compiles';
      },
      daemon() {
        const holder = minionDaemonOf(settings);
        if (!holder)
          throw new UserError('It is not running', {
            hint: 'Start it: systemctl start saltern-minion, or saltern minion -d',
          });
        const master = failover.daemonsMaster();
        return `running as PID ${holder.pid}${master ? `, on ${nameOf(master)}` : ''}`;
      },
    });
  } finally {
    connection.close();
  }
}
