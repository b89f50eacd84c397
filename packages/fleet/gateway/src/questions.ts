import { randomInt } from 'node:crypto';
import type { LooseRecord } from '@saltern/values';

/** Begins as no time does, so that no job of the master's has it. The other 60 bits cannot be guessed. */
const secretJid = (): string => `00${[0, 1].map(() => String(randomInt(1e9)).padStart(9, '0')).join('')}`;

export const isQuestion = (jid: string): boolean => jid.startsWith('00');

/** A job by which the gateway itself finds something out. The master neither stores nor announces it. */
export const question = (fun: string | string[], arg: string[][] = []): LooseRecord & { jid: string } => ({
  jid: secretJid(),
  fun,
  arg,
  user: 'saltern',
});
