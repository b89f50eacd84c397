import { createHash } from 'node:crypto';
import { type RequestOf, target, value } from '@saltern/bus';
import { peerCall, returnerNames } from '@saltern/jobs';
import { isNumeric, type LooseRecord, toNumber, type Value } from '@saltern/values';
import * as z from 'zod';
import { binary, optionalText } from '../fields.ts';
import type { SaltMinion } from '../salt-minion.ts';
import { type Commands, defineCommand } from './define.ts';

/** After a minute a Salt minion asks again, which would start the job twice. */
const LONGEST_WAIT_MS = 50_000;
const MAX_UNFETCHED = 16;

/** By job, the returns that each minion is about to fetch. */
const unfetched = new WeakMap<SaltMinion, Map<string, Map<string, LooseRecord>>>();

const callFields = { fun: z.string(), arg: z.array(value) };

function callOf(fun: string, given: Value[]): RequestOf<'runner'>['call'] {
  const { args, kwargs } = peerCall(fun, given);
  return { fun, args: [...args], kwargs };
}

export const peerCommands: Commands = {
  /** Answered only when the returns are there, and as if their minions were all, so that one `pub_ret` follows. */
  minion_pub: defineCommand(
    { ...callFields, tgt: target, tgt_type: optionalText, ret: optionalText, tmo: value.optional() },
    async ({ fun, arg, tgt, tgt_type, ret, tmo }, minion) => {
      const { jid, returns } = await minion.ask('publish', {
        target: tgt,
        targetType: tgt_type ?? 'glob',
        call: callOf(fun, arg),
        returners: returnerNames(ret),
        timeoutMs: Math.min(Math.ceil((isNumeric(tmo) ? toNumber(tmo) : 5) * 1000), LONGEST_WAIT_MS),
      });
      if (jid === undefined || returns.length === 0) return {};
      const byMinion = new Map(returns.map(({ minion: id, value, retcode }) => [id, { ret: value, retcode }]));
      unfetched.set(
        minion,
        new Map([...(unfetched.get(minion) ?? []), [jid, byMinion] as const].slice(-MAX_UNFETCHED)),
      );
      return { jid, minions: [...byMinion.keys()] };
    },
  ),

  pub_ret: defineCommand({ jid: z.string() }, async ({ jid }, minion) => {
    const returns = unfetched.get(minion)?.get(jid);
    unfetched.get(minion)?.delete(jid);
    return Object.fromEntries(returns ?? []);
  }),

  minion_runner: defineCommand(callFields, async ({ fun, arg }, minion) => {
    const { refusal, value } = await minion.ask('runner', { call: callOf(fun, arg), timeoutMs: 0 });
    return refusal === undefined ? value : {};
  }),

  /** `size` is the file's when the minion began. Pieces that it has gained since are passed over. */
  _file_recv: defineCommand(
    { path: z.array(z.string()), loc: z.int(), size: z.int(), data: binary },
    async ({ path, loc, size, data: chunk }, minion) => {
      if (loc > 0 && loc >= size) return true;
      const transfer = createHash('sha256').update(path.join('/')).digest('hex').slice(0, 32);
      const piece = { path: path.join('/'), transfer, offset: loc, chunk, isLast: loc + chunk.length >= size };
      return minion.ask('push', piece).then(
        () => true,
        () => false,
      );
    },
  ),
};
