import { accessSync, constants } from 'node:fs';
import { join } from 'node:path';
import type { Connection } from '@saltern/bus';
import type { Logger, MinionConfig } from '@saltern/config';
import { describeError, str, UserError } from '@saltern/data';
import { lockHolder, makePrivateFolder } from '@saltern/disk';
import { fingerprintOf, loadIdentity } from '@saltern/keys';
import { assembleMinion } from './assemble.ts';
import { signIn } from './remote/masters.ts';

export interface Finding {
  readonly step: string;
  readonly passed: boolean;
  readonly text: string;
}

const PATIENCE_SECONDS = 10;

/** The steps that a daemon takes to join, up to the first that fails. Like a daemon, it leaves its key with the master. */
export async function* diagnose(config: MinionConfig, log: Logger): AsyncGenerator<Finding> {
  const { settings } = config;
  let connection: Connection | undefined;
  const steps: Record<string, () => string | Promise<string>> = {
    config() {
      if (settings.file_client === 'local')
        throw new UserError("'file_client' is local, so this minion uses no master");
      return `${settings.config_dir}: id ${settings.id}, master ${settings.master.join(' or ')}, port ${settings.bus_port}`;
    },
    folders() {
      for (const folder of [settings.pki_dir, settings.data_dir, settings.cachedir, settings.sock_dir]) {
        accessSync(makePrivateFolder(folder), constants.W_OK);
      }
      return `writable under ${settings.root_dir}`;
    },
    grains: async () => `${(await assembleMinion({ config, log }).grains.current()).size} found`,
    key: () => fingerprintOf(loadIdentity(settings.pki_dir).publicKey),
    async 'sign-in'() {
      connection = await signIn({ ...settings, auth_timeout: PATIENCE_SECONDS }, loadIdentity(settings.pki_dir), {
        role: 'call',
      });
      return 'the master accepts this key';
    },
    async pillar() {
      const errors = (await connection?.request('pillar', { mode: 'once', pillarenv: settings.pillarenv }))?.pillar.get(
        '_errors',
      );
      if (errors) throw new UserError([errors].flat().map(str).join('; '));
      return 'compiles';
    },
    daemon() {
      const holder = lockHolder(join(settings.data_dir, 'daemon.lock'));
      if (!holder)
        throw new UserError('It is not running', {
          hint: 'Start it: systemctl start saltern-minion, or saltern minion -d',
        });
      return `running as PID ${holder.pid}`;
    },
  };
  try {
    for (const [step, take] of Object.entries(steps)) {
      try {
        yield { step, passed: true, text: await take() };
      } catch (error) {
        yield { step, passed: false, text: describeError(error) };
        return;
      }
    }
  } finally {
    connection?.close();
  }
}
