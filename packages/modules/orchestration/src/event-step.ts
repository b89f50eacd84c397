import { setTimeout as sleep } from 'node:timers/promises';
import { timeArgument } from '@saltern/jobs';
import { arg, defineState } from '@saltern/kit';
import { floatText, isMapping, str, type Value } from '@saltern/values';
import * as z from 'zod';
import { masterOf } from './master.ts';

/** Node's timers take no more than 24 days. */
const LONGEST_SECONDS = 14 * 86_400;

/** What an event says under this key or, if it is a minion's, in the data that it wraps. */
function idsIn(data: Value, key: string): string[] {
  if (!isMapping(data)) return [];
  const inner = data.get('data');
  return [data.get(key) ?? (isMapping(inner) ? inner.get(key) : undefined) ?? []].flat().map(str);
}

export const eventStep = defineState({
  doc: 'In an orchestration, waits until an event has come for each of some ids. Earlier events do not count.',
  examples: [
    `wait-for-reboots:
  salt.wait_for_event:
    - name: salt/minion/*/start
    - id_list: [web1, web2]
    - timeout: 600`,
    `# Listen first, since the minion may be back before the next step begins.
back-again:
  salt.wait_for_event:
    - name: salt/minion/*/start
    - id_list: [web1]
    - parallel: True

restart:
  salt.function:
    - name: service.restart
    - tgt: web1
    - arg: [salt-minion]

go-on:
  salt.state:
    - tgt: web1
    - highstate: True
    - require: [back-again]`,
  ],
  undoable: 'no',
  args: z.object({
    name: arg.text.describe("A glob for the events' tags."),
    id_list: arg.list(arg.text).describe('The ids to wait for.'),
    event_id: arg.text.default('id').describe("The entry of an event's data that holds the id, or a list of ids."),
    timeout: timeArgument()
      .refine((seconds) => seconds <= LONGEST_SECONDS, 'must be at most 14 days')
      .default(300)
      .describe('How long to wait before failing.'),
    node: z.literal('master', 'must be master').optional().meta({ type: 'text' }).describe('Only `master`.'),
  }),
  inspect: () => undefined,
  plan: (args) => ({
    steps: [{ args, changes: {} }],
    would: `Orchestration would wait for event '${args.name}'`,
    did: '',
  }),
  async apply({ args: { name, id_list, event_id, timeout } }, context) {
    const [awaited, began] = [new Set(id_list), performance.now()];
    const seen: string[] = [];
    const over = new AbortController();
    async function listen(): Promise<void> {
      for await (const { data } of masterOf(context).events(name)) {
        if (over.signal.aborted) return;
        for (const id of idsIn(data, event_id)) if (awaited.delete(id)) seen.push(id);
        if (awaited.size === 0) return;
      }
    }
    if (awaited.size > 0)
      await Promise.race([listen(), sleep(timeout * 1000, undefined, { signal: over.signal })]).finally(() =>
        over.abort(),
      );
    const changes = seen.length > 0 ? { minions_seen: seen } : {};
    const seconds = floatText(Math.round(performance.now() - began) / 1000);
    if (awaited.size === 0) return { changes, comment: `All events seen in ${seconds} seconds.` };
    return {
      changes,
      failed: true,
      comment: 'Timeout value reached.',
      warnings: [`Not seen: ${[...awaited].join(', ')}`],
    };
  },
});
