import { mkdirSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { loadMinionConfig, minionDaemonOf } from '@saltern/config';
import { readIfPresent, writeAtomically } from '@saltern/disk';
import { adoptSeed, loadIdentity } from '@saltern/keys';
import { UserError } from '@saltern/values';

export interface JoinOrder {
  readonly settings: { id: string; master: string[]; bus_port: number; master_finger: string };
  /** The config is left alone. */
  readonly onlyLooks?: boolean;
}

export interface Joined {
  readonly publicKey: string;
  readonly hasChanged: boolean;
  /** That of a daemon which is running. */
  readonly pid?: number;
  /** What its config has called it so far. Only a look gives it. */
  readonly id?: string;
}

/** A value in JSON is one in YAML. */
const textOf = ({ settings }: JoinOrder): string =>
  Object.entries(settings).reduce(
    (text, [key, value]) => `${text}${key}: ${JSON.stringify(value)}\n`,
    '# Written by saltern enroll.\n',
  );

/** On the host: makes the minion's key if it has none, and gives it its id and its master. */
export async function joinMaster(order: JoinOrder): Promise<Joined> {
  const before = (await loadMinionConfig({ overrides: { id: order.settings.id } })).settings;
  await adoptSeed(before.pki_dir);
  const { publicKey } = loadIdentity(before.pki_dir);
  const pid = minionDaemonOf(before)?.pid;
  if (order.onlyLooks) {
    // A config with `id_function` loads only once it has an id.
    const own = await loadMinionConfig().catch(() => undefined);
    return { publicKey, hasChanged: false, pid, id: own?.settings.id };
  }

  const file = join(before.config_dir, 'minion.d/saltern-enroll.conf');
  const [old, text] = [readIfPresent(file), textOf(order)];
  const hasChanged = old?.toString() !== text;
  mkdirSync(dirname(file), { recursive: true });
  if (hasChanged) writeAtomically(file, text, { mode: 0o644 });
  const after: Record<string, unknown> = (await loadMinionConfig()).settings;
  const [lost] = Object.entries(order.settings).find(([key, value]) => String(after[key]) !== String(value)) ?? [];
  if (lost === undefined) return { publicKey, hasChanged, pid };
  if (old) writeAtomically(file, old, { mode: 0o644 });
  else rmSync(file);
  throw new UserError(`Another of the host's config files has the last word on '${lost}', and says ${after[lost]}`);
}
