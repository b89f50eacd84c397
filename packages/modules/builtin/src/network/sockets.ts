import { addressFromProc, defineFunction, type FileReader, systemText, wordsByLine } from '@saltern/kit';
import { mapping } from '@saltern/values';

const TCP_STATES =
  ' ESTABLISHED SYN_SENT SYN_RECV FIN_WAIT1 FIN_WAIT2 TIME_WAIT CLOSE CLOSE_WAIT LAST_ACK LISTEN CLOSING'.split(' ');

const fromHex = (hex = '0'): number => Number.parseInt(hex, 16);

function endpoint(text = ''): [address: string, port: number] {
  const [address, port] = text.split(':');
  return [addressFromProc(address), fromHex(port)];
}

const readSockets = (files: FileReader) =>
  ['tcp', 'tcp6', 'udp', 'udp6'].flatMap((proto) =>
    wordsByLine(systemText(files, `/proc/net/${proto}`))
      .slice(1)
      .map(([, local, remote, state, queues = '', , , uid = '', , inode = '']) => ({
        proto,
        local: endpoint(local),
        remote: endpoint(remote),
        state: proto.startsWith('tcp') ? TCP_STATES[fromHex(state)] : undefined,
        sending: fromHex(queues.split(':')[0]),
        receiving: fromHex(queues.split(':')[1]),
        uid,
        inode,
      })),
  );

export const functions = {
  netstat: defineFunction({
    doc: 'The TCP and UDP sockets.',
    examples: ["salt '*' network.netstat"],
    run: (_args, { host }) =>
      readSockets(host.files).map(({ proto, local, remote, state, sending, receiving, uid, inode }) => ({
        proto,
        'recv-q': String(receiving),
        'send-q': String(sending),
        'local-address': local.join(':'),
        'remote-address': `${remote[0]}:${remote[1] || '*'}`,
        state,
        user: uid,
        inode,
      })),
  }),
  active_tcp: defineFunction({
    doc: 'The established TCP connections, numbered from 0.',
    run(_args, { host }) {
      const connections = readSockets(host.files)
        .filter(({ state }) => state === 'ESTABLISHED')
        .map(({ local, remote }) =>
          mapping({ local_addr: local[0], local_port: local[1], remote_addr: remote[0], remote_port: remote[1] }),
        );
      return new Map(connections.entries());
    },
  }),
};
