import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { keywords, scratchMinion } from '../../../../../test/support/scratch-minion.ts';

const [A, NS, MX, TXT, AAAA] = [1, 2, 15, 16, 28];

const counted = (text: string): number[] => [text.length, ...Buffer.from(text)];
const wireName = (name: string): number[] => [...name.split('.').flatMap(counted), 0];

const ZONE: [name: string, type: number, data: number[]][] = [
  ['www.shop.test', A, [192, 0, 2, 1]],
  ['www.shop.test', A, [192, 0, 2, 2]],
  ['www.shop.test', AAAA, [0x20, 1, 0x0d, 0xb8, ...Array(11).fill(0), 1]],
  ['ns.shop.test', A, [192, 0, 2, 53]],
  ['shop.test', NS, wireName('ns.shop.test')],
  ['shop.test', MX, [0, 10, ...wireName('ns.shop.test')]],
  ['shop.test', TXT, counted('v=spf1 ip4:192.0.2.0/24 include:mail.test -ip4:192.0.2.9 -all')],
  ['mail.test', TXT, counted('v=spf1 ip6:2001:db8::/32')],
];

/** A name server on loopback that answers from `ZONE`. */
async function startNameServer(): Promise<string> {
  const socket = createSocket('udp4');
  socket.on('message', (query, { port, address }) => {
    const question = query.subarray(12, query.indexOf(0, 12) + 5);
    const answers = ZONE.filter(([name, type]) => question.equals(Buffer.from([...wireName(name), 0, type, 0, 1])));
    const records = answers.flatMap(([, type, data]) => [
      0xc0,
      12,
      0,
      type,
      0,
      1,
      0,
      0,
      0,
      60,
      0,
      data.length,
      ...data,
    ]);
    const header = [...query.subarray(0, 2), 0x81, 0x80, 0, 1, 0, answers.length, 0, 0, 0, 0];
    socket.send(Buffer.from([...header, ...question, ...records]), port, address);
  });
  await once(socket.bind(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void socket.close());
  return `127.0.0.1:${socket.address().port}`;
}

test.each<[string, unknown[], unknown[]]>([
  ['dig.A', ['www.shop.test'], ['192.0.2.1', '192.0.2.2']],
  ['dig.A', ['absent.test'], []],
  ['dnsutil.AAAA', ['www.shop.test'], ['2001:db8::1']],
  ['dig.NS', ['shop.test'], ['192.0.2.53']],
  ['dig.NS', ['shop.test', false], ['ns.shop.test.']],
  ['dig.MX', ['shop.test'], [['10', 'ns.shop.test.']]],
  ['dig.MX', ['shop.test', true], [['10', '192.0.2.53']]],
  ['dig.TXT', ['mail.test'], ['"v=spf1 ip6:2001:db8::/32"']],
  ['dig.SPF', ['shop.test'], ['192.0.2.0/24', '2001:db8::/32']],
])('%s %j', async (fun, args, expected) => {
  const minion = await scratchMinion();
  expect(await minion.call(fun, ...args, keywords({ nameserver: await startNameServer() }))).toEqual(expected);
});
