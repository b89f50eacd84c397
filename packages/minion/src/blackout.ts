import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { isTruthy, type Mapping, str, type Value } from '@saltern/data';
import { makePrivateFolder, packStored, unpackStored, writeAtomically } from '@saltern/disk';
import type { MinionParts, Outcome } from '@saltern/runtime';

const WAY_OUT = 'saltutil.refresh_pillar';
const REFUSAL =
  "Minion in blackout mode. Set 'minion_blackout' to False in pillar or grains to resume operations. " +
  `Only ${WAY_OUT} allowed in blackout mode.`;

const noteIn = (folder: string): string => join(folder, 'blackout.pillar');

/** The functions that may still run, or `undefined` without a blackout. */
const whitelistIn = (data: Mapping): Value[] | undefined =>
  isTruthy(data.get('minion_blackout')) ? [data.get('minion_blackout_whitelist') ?? []].flat() : undefined;

/** Leaves what a fresh pillar says where every job finds it without asking the master. */
export function noteBlackout({ sock_dir }: { readonly sock_dir: string }, pillar: Mapping): void {
  const [file, whitelist] = [noteIn(sock_dir), whitelistIn(pillar)];
  if (whitelist) {
    makePrivateFolder(sock_dir);
    writeAtomically(file, packStored(whitelist), { durable: false });
  } else if (!pillar.has('_errors')) rmSync(file, { force: true });
}

/** What a job of the daemon gets in place of its function's outcome, while pillar or grains have `minion_blackout`. */
export async function blackoutRefusal({ config, grains }: MinionParts, fun: string): Promise<Outcome | undefined> {
  if (fun === WAY_OUT) return undefined;
  const file = noteIn(config.settings.sock_dir);
  const whitelists = [
    existsSync(file) ? notedWhitelist(file) : undefined,
    // A job must be able to mend a broken grains file.
    whitelistIn(await grains.current().catch(() => config.settings.grains)),
  ];
  if (whitelists.every((names) => names === undefined || names.map(str).includes(fun))) return undefined;
  return { value: `ERROR executing '${fun}': ${REFUSAL}`, retcode: 1, success: false };
}

function notedWhitelist(file: string): Value[] {
  try {
    return unpackStored(readFileSync(file), file) as Value[];
  } catch {
    return [];
  }
}
