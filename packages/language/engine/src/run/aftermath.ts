import { textWithoutLogins } from '@saltern/text';
import { isTruthy, mapping, messageOf, str, type Value } from '@saltern/values';
import type { Context } from '../context.ts';
import type { Redactor } from '../deferred/redactor.ts';
import { isHidden, showTurn, type Turn } from './report.ts';

export type OptionReader = (name: string) => Value | undefined;

export const asksForReload = ({ args }: Turn['chunk']): boolean =>
  args.has('reload_modules') ||
  args.has('force_reload_modules') ||
  args.has('reload_grains') ||
  args.has('reload_pillar');

/** Acts on `reload_grains`, `reload_pillar`, `reload_modules` and `force_reload_modules`. */
export async function reloadAfter({ chunk, outcome }: Turn, option: OptionReader, context: Context): Promise<void> {
  const changed = outcome.changes.size > 0;
  if (isTruthy(option('force_reload_modules')) || (changed && isTruthy(option('reload_modules')))) {
    context.catalog.reload();
  }
  try {
    if (isTruthy(option('reload_grains'))) await context.refresh();
    else if (isTruthy(option('reload_pillar'))) await context.refresh('pillar');
  } catch (error) {
    chunk.warnings.push(`Reloading failed: ${messageOf(error)}`);
  }
}

export function logTurn({ chunk, outcome, durationMs }: Turn, { log }: Context): void {
  const state = `State '${textWithoutLogins(chunk.id)}' (${chunk.module}.${chunk.fun})`;
  if (outcome.result === false) log.error(isHidden(chunk) ? `${state} failed` : `${state} failed: ${outcome.comment}`);
  else log.info(`${state} ended with ${str(outcome.result)} after ${Math.round(durationMs)} ms`);
}

interface Announcement {
  /** The state's `fire_event`. */
  readonly own: Value | undefined;
  /** With `state_events`, how many states the run has. */
  readonly progressOf: number | undefined;
}

/** Sends a state's result to the master's event bus. An event that cannot be sent does not fail the state. */
export async function announce(
  turn: Turn,
  { own, progressOf }: Announcement,
  context: Context,
  redactor: Redactor,
): Promise<void> {
  const { master, job, settings, log } = context;
  if (master === undefined || (!isTruthy(own) && progressOf === undefined)) return;
  const ret = showTurn(turn, redactor);
  const send = (tag: string, data: Value): Promise<void> =>
    master.sendEvent(tag, data).catch((error) => log.warn(`The event ${tag} was not sent: ${messageOf(error)}`));
  if (progressOf !== undefined) {
    await send(`salt/job/${job.jid}/prog/${settings.id}/${turn.number}`, mapping({ ret, len: progressOf }));
  }
  if (isTruthy(own)) {
    const ending = typeof own === 'string' ? redactor.text(own) : str(ret.get('name') as Value);
    await send(`salt/state_result/${job.jid}/${settings.id}/${ending}`, mapping({ ret }));
  }
}
