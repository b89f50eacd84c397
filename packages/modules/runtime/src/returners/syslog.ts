import { arg } from '@saltern/arguments';
import { runOrFail } from '@saltern/host';
import { type LooseRecord, splitWords, str } from '@saltern/values';
import * as z from 'zod';
import { defineReceiver, jsonLine, TIMEOUT_SECONDS } from './receiver.ts';

/** Well within what Linux takes as one datagram. */
const LONGEST_RECORD = 128 * 1024;
const ROOM_FOR_THE_HEADER = 1024;

const constant = (names: string) =>
  z.enum(
    splitWords(names).map((name) => `LOG_${name}`),
    `must be LOG_ and one of ${names}`,
  );
const wordOf = (name: string): string => name.replace('LOG_', '').toLowerCase();

/** `logger` would make further records of the rest of a long line, so what makes it long is left out. */
function fittingLine(record: LooseRecord): string {
  const line = jsonLine(record);
  if (line.length <= LONGEST_RECORD) return line;
  const room = LONGEST_RECORD / (Object.keys(record).length + 1);
  const fields = Object.entries(record).map(([name, value]) => {
    const { length } = jsonLine({ value });
    return [name, length > room ? `<left out: about ${length} bytes>` : value];
  });
  return jsonLine(Object.fromEntries(fields));
}

export const syslog = defineReceiver({
  doc: `Sends each record to syslog, through \`logger\` of util-linux. From a record of over 128 KiB the long
fields are left out. Your syslog daemon may cut it shorter.`,
  settings: z.object({
    level: constant('EMERG ALERT CRIT ERR WARNING NOTICE INFO DEBUG').default('LOG_INFO').describe('As in syslog(3).'),
    facility: constant(
      'KERN USER MAIL DAEMON AUTH AUTHPRIV LPR NEWS UUCP CRON SYSLOG FTP LOCAL0 LOCAL1 LOCAL2 LOCAL3 LOCAL4 LOCAL5 LOCAL6 LOCAL7',
    )
      .default('LOG_USER')
      .describe('As in syslog(3).'),
    tag: arg.text
      .refine((tag) => /^[!-~]{1,32}$/.test(tag), 'must be one word of at most 32 characters')
      .optional()
      .describe('One word; else `salt-minion` or `salt-master`.'),
    options: arg
      .list(constant('PID CONS NDELAY ODELAY NOWAIT PERROR'))
      .default([])
      .describe('`LOG_PID` adds the process id. The others do nothing.'),
    socket: arg.text.default('/dev/log').describe('Where syslog listens.'),
  }),
  // Through util-linux, as Node has no Unix datagram sockets.
  async take(records, { level, facility, tag, options, socket }, { host, opts }) {
    const argv = [
      ...['logger', `--socket=${socket}`, '--socket-errors=on', `--size=${LONGEST_RECORD + ROOM_FOR_THE_HEADER}`],
      `--priority=${wordOf(facility)}.${wordOf(level)}`,
      `--tag=${tag ?? `salt-${str(opts.get('__role') ?? 'minion')}`}`,
      ...(options.includes('LOG_PID') ? [`--id=${host.process.pid}`] : []),
    ];
    const stdin = [records].flat().map(fittingLine).join('');
    await runOrFail(host.commands, argv, { stdin, timeoutMs: TIMEOUT_SECONDS * 1000 });
  },
});
