import type { Severity } from '@saltern/config';
import { arg, defineFunction } from '@saltern/kit';
import { str } from '@saltern/values';
import * as z from 'zod';

const logAt = (level: Severity, levelName: string) =>
  defineFunction({
    doc: `Logs a message at the level ${levelName}, and returns True.`,
    args: z.object({ message: arg.of('any value').describe('What to log.') }),
    run({ message }, { log }) {
      log[level](str(message));
      return true;
    },
  });

export const functions = {
  debug: logAt('debug', 'debug'),
  info: logAt('info', 'info'),
  warning: { ...logAt('warn', 'warning'), examples: ["salt web1 log.warning 'Maintenance starts now'"] },
  error: logAt('error', 'error'),
  exception: logAt('error', 'error'),
  critical: logAt('fatal', 'critical'),
};
