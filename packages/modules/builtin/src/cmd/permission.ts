import { ArgumentError, type Context } from '@saltern/kit';
import { matchesGlob } from '@saltern/text';
import { isTruthy, str, UserError, type Value } from '@saltern/values';

/** Jobs whose states or templates the caller writes out, so that they are no more the tree's than a command is. */
const WRITTEN_BY_CALLER = /^(cmd\.|state\.(single|high|low|template_str)$)/;

async function pillarIfAny(context: Context): Promise<Map<Value, Value>> {
  try {
    return await context.pillar();
  } catch (error) {
    // A minion that has never had a pillar has no lists in it, and a command may be what mends it.
    if (error instanceof UserError) return new Map();
    throw error;
  }
}

/** A command may be what mends a broken grains file, unless that file may itself limit commands. */
async function grainsIfReadable(context: Context): Promise<Map<Value, Value>> {
  try {
    return await context.grains();
  } catch (error) {
    const file = error instanceof UserError ? error.place?.file : undefined;
    // Without null bytes, so that the names show in UTF-16 too.
    const text = file && context.host.files.read(file)?.toString('latin1').replaceAll('\0', '');
    if (!text || /cmd_(black|white)list_glob/.test(text)) throw error;
    return context.settings.grains;
  }
}

/** Applies `cmd_blacklist_glob` and `cmd_whitelist_glob`. As in Salt, they do not bind the commands of the tree. */
export async function requirePermitted(context: Context, line: string): Promise<void> {
  if (context.origin !== 'job' && !WRITTEN_BY_CALLER.test(context.job.fun)) return;
  const pillar = context.master?.restrictions?.() ?? (await pillarIfAny(context));
  const stores = [context.opts, await grainsIfReadable(context), pillar, pillar.get('master')];
  const fits = (setting: string): boolean | undefined => {
    const patterns = stores.map((store) => (store instanceof Map ? store.get(setting) : null)).find(isTruthy);
    return patterns === undefined ? undefined : [patterns].flat().some((pattern) => matchesGlob(str(pattern), line));
  };
  if (fits('cmd_blacklist_glob') === true || fits('cmd_whitelist_glob') === false) {
    // A guard takes any other error for a command that failed, and would let its state run.
    throw new (context.origin === 'job' ? UserError : ArgumentError)(`The shell command "${line}" is not permitted`);
  }
}
