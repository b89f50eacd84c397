import type { Call } from '@saltern/client';
import { jidAt, type Value } from '@saltern/data';
import type { Asker } from '../access/asker.ts';
import type { MasterParts } from '../parts.ts';
import { runRunner } from '../runners/index.ts';

export interface RunRequest {
  readonly kind: 'runner' | 'wheel';
  readonly call: Call;
  readonly asker: Asker;
  readonly timeoutSeconds?: number;
}

export interface Run {
  readonly jid: string;
  readonly tag: string;
  readonly finished: Promise<{ value: Value; retcode: number; success: boolean; outputter?: string }>;
}

export async function startRun(parts: MasterParts, { kind, call, asker, timeoutSeconds }: RunRequest): Promise<Run> {
  asker.assertMayCall(kind, call);
  const jid = jidAt(Date.now(), 0);
  const context = { ...parts, asker, user: asker.user, timeoutSeconds: timeoutSeconds ?? parts.settings.timeout };
  const finished = runRunner(call, context).then((result) => ({ ...result, success: result.retcode === 0 }));
  return { jid, tag: `salt/run/${jid}`, finished };
}
