// What the modules for PostgreSQL, MySQL and RabbitMQ have in common.
import { arg, type Changes, type ReadContext, type RunningState, type Wording } from '@saltern/kit';
import { isMapping, str, UserError } from '@saltern/values';

export const optionalText = (doc: string) => arg.text.optional().describe(doc);
export const optionalFlag = (doc: string) => arg.flag.optional().describe(doc);

/** A setting such as `mysql.host`, from where `config.option` takes it. Empty text is none. */
export async function settingOf(
  context: ReadContext & { readonly state?: RunningState },
  key: string,
): Promise<string | undefined> {
  let value = context.opts.get(key) ?? (await context.grains()).get(key);
  if (value === undefined) {
    const pillar = await context.pillar();
    const master = pillar.get('master');
    value = pillar.get(key) ?? (isMapping(master) ? master.get(key) : undefined);
  }
  if (value === undefined || value === null || value === '') return undefined;
  return context.state ? context.state.unseal(str(value)) : str(value);
}

/** The server cannot be asked. An earlier state may install or start it, so this does not fail a preview. */
export class Unreachable extends UserError {}

export interface Reading<Found> {
  readonly found?: Found;
  /** Why nothing is known. */
  readonly unmet?: string;
}

export async function reading<Found>(read: () => Promise<Found | undefined>): Promise<Reading<Found>> {
  try {
    return { found: await read() };
  } catch (error) {
    if (error instanceof Unreachable) return { unmet: error.message };
    throw error;
  }
}

/** A change that Salt reports only once it is made. */
export function change(would: string, did: string, changes: Changes, { unmet }: Reading<unknown> = {}): Wording {
  return { would, did, changes, preview: {}, unmet, warnings: unmet === undefined ? undefined : [unmet] };
}

/** Nothing was found to remove, which is no success if the server could not be asked. */
export function nothingToRemove(comment: string, { unmet }: Reading<unknown>): string | Wording {
  return unmet === undefined ? comment : { would: unmet, did: unmet, unmet };
}
