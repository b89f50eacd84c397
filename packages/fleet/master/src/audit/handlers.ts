import { fields, mapping } from '@saltern/bus';
import * as z from 'zod';
import { unknownCaller } from '../access/principal.ts';
import type { Handlers } from '../local-exchange.ts';
import { admitRun } from '../runs/start.ts';
import type { Filter } from './filter.ts';
import { callerOf } from './local-requests.ts';
import { runAttempt } from './runs.ts';

const CHARACTERS_AN_ITEM = 65_536;

export const AUDIT_HANDLERS: Handlers<'exportAudit' | 'reportRefusal'> = {
  exportAudit: {
    openTo: 'users',
    schema: fields({ filter: mapping, user: z.string() }),
    async handle({ filter, user }, { parts, authenticator, principal, answer }) {
      const requester = await authenticator.requesterOf(principal, user);
      const run = { kind: 'runner', call: { fun: 'audit.export', args: [], kwargs: filter }, requester } as const;
      const { args } = await admitRun(run, parts);
      parts.audit.note({ ...runAttempt(run, 'started'), outcome: 'started' });
      answer.send({ lines: '' });
      const { exportLines } = await import('./search.ts');
      let lines = '';
      for await (const line of exportLines(parts, args as Filter, answer.closed)) {
        lines += line;
        if (lines.length < CHARACTERS_AN_ITEM) continue;
        answer.send({ lines });
        lines = '';
        await answer.drained();
      }
      answer.send({ lines });
    },
  },
  reportRefusal: {
    openTo: 'anybody',
    schema: fields({ reason: z.string().max(256), count: z.int().min(1) }),
    handle({ reason, count }, { parts, principal }) {
      const caller = callerOf(principal);
      // Only the API is believed about an address, so this keeps local users from making refusals up.
      if (caller.via !== 'api') throw unknownCaller();
      const deed = { ...caller, kind: 'request', outcome: 'refused', reason } as const;
      parts.audit.noteBounded(caller.user ? 'users' : 'strangers', count > 1 ? { ...deed, count } : deed);
    },
  },
};
