import { once } from 'node:events';
import { call, fields, mapping } from '@saltern/bus';
import { pack, unpack } from '@saltern/codecs';
import { createDaemonLogger, type Logger, loggerOf, restoreMasterConfig } from '@saltern/config';
import { textWithoutKeys } from '@saltern/keys';
import { runCall } from '@saltern/runtime';
import { describeError } from '@saltern/values';
import * as z from 'zod';
import { masterAsMinion } from './master-minion.ts';

/** A step's name or its failure may show a key that an earlier step has made. */
const hidingKeys = (log: Logger): Logger => loggerOf((level, message) => log[level](textWithoutKeys(message)));

/** The process of one orchestration: it is sent a call, makes it as the master's own minion, and answers once. */
async function orchestrate(): Promise<void> {
  const [packed] = await once(process, 'message');
  const order = fields({ given: mapping, id: z.string(), user: z.string(), jid: z.string(), call }).parse(
    unpack(packed),
  );
  const config = restoreMasterConfig(order.given);
  const log = hidingKeys(createDaemonLogger(config.settings));
  process.on('unhandledRejection', (error) => log.error(`Orchestration ${order.jid}: ${describeError(error)}`));
  const { value, retcode, fault } = await runCall(
    await masterAsMinion(config, log, order.id, order),
    order.call,
    order.jid,
  );
  // The process ends when this returns, and a large answer is not written at once.
  await new Promise((sent) => process.send?.(pack({ value, retcode, fault }), sent));
}

/** With `reactions` it is the reactor's render worker instead. Either ends with the master. */
export async function runOrchestrationProcess(role?: string): Promise<void> {
  process.on('disconnect', () => process.exit(1));
  if (role === 'reactions') await (await import('../reactor/worker.ts')).renderReactions();
  else await orchestrate();
}
