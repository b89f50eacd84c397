import type { Condition } from './protocol.ts';

export const LEFT_OUT = 'Left out, since the master lacks the grains or the good pillar that the target asks about';

/** What stands in place of a return, in Salt's words as far as scripts match them. */
export function noReturnText(condition: Condition, jid: string): string | undefined {
  if (condition === 'not_connected') return 'Minion did not return. [Not connected]';
  if (condition === 'not_drained') return 'Minion did not start. [Drain failed]';
  if (condition !== 'silent') return undefined;
  return [
    'Minion did not return. [No response]',
    'It started the job and has been silent since. When it is back, its return will be in the job store:',
    '',
    `salt-run jobs.lookup_jid ${jid}`,
  ].join('\n');
}
