import { join } from 'node:path';
import type { Context } from '@saltern/engine';
import { jidAt } from '@saltern/jobs';
import { UserError } from '@saltern/values';
import type { Print } from './forecast.ts';

// A minion keeps the prints of each plan itself, sealed to its own key, so that nobody else can test a guess at a
// secret against them. A file is named for the job that made it, which no caller can choose.

/** A plan starts within a day, and its rollout may then wait 14 for a minion. */
const KEPT_MS = 16 * 86_400_000;
const MOST_KEPT = 1000;

const folderOf = ({ settings }: Context): string => join(settings.data_dir, 'plans-1');

export async function keepPrints(context: Context, prints: readonly Print[]): Promise<void> {
  const [{ storage }, folder] = [context.host, folderOf(context)];
  const kept = storage.has(folder) ? storage.list(folder).sort().reverse() : [];
  const oldest = jidAt(Date.now() - KEPT_MS);
  for (const [index, id] of kept.entries()) if (id < oldest || index >= MOST_KEPT) storage.remove(join(folder, id));
  storage.write(join(folder, context.job.jid), await context.secrets.seal(JSON.stringify(prints)));
}

/** `undefined` if there are none that open. */
export async function readPrints(context: Context, id: string): Promise<Print[] | undefined> {
  const sealed = context.host.storage.read(join(folderOf(context), id));
  try {
    return sealed && JSON.parse(await context.secrets.open(sealed.toString(), () => {}));
  } catch (error) {
    if (error instanceof UserError || error instanceof SyntaxError) return undefined;
    throw error;
  }
}

export const dropPrints = (context: Context, id: string): void =>
  context.host.storage.remove(join(folderOf(context), id));
